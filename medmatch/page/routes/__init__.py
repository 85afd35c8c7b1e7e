"""The API that the page's scripts call. It is no public interface: programs use `medmatch serve`."""
