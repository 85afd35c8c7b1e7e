"""A terminology that is published as several files: in a folder, in a zip, or beside the one named."""

from __future__ import annotations

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path, PurePosixPath

from medmatch.errors import InputError
from medmatch.files.checksums import checksum
from medmatch.files.source import Source


def opening(source: Source) -> bytes:
    """Return a file's first bytes, in which ASCII looks the same whatever the encoding."""
    return source.head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \r\n")


class Release:
    """Files by their paths within the release. They are UTF-8 unless `encoding` says otherwise."""

    def __init__(self, name: str, members: dict[str, Path], encoding: str | None) -> None:
        self.name = name
        self._members = members
        self._encoding = encoding

    @classmethod
    def of_folder(cls, folder: Path, encoding: str | None) -> Release:
        paths = filter(Path.is_file, folder.rglob("*"))
        return cls(str(folder), {path.relative_to(folder).as_posix(): path for path in paths}, encoding)

    @classmethod
    def around(cls, source: Source, usual_name: str | None, encoding: str | None) -> Release:
        """The files beside this one. It takes the place of any that has its `usual_name`."""
        is_named = Path(source.name).expanduser() == source.path  # and not a copy of a pipe
        paths = filter(Path.is_file, source.path.parent.iterdir()) if is_named else ()
        members = {path.name: path for path in paths if path != source.path}
        if usual_name:
            members = {name: path for name, path in members.items() if not _is_called(name, usual_name)}
        return cls(source.name, members | {usual_name or source.path.name: source.path}, encoding)

    def files(self, pattern: str) -> list[str]:
        """Return the files whose names match, in any case, in any subfolder, gzipped or not."""
        return sorted(member for member in self._members if _is_called(member, pattern))

    def file(self, pattern: str) -> str | None:
        """Return the one file of a kind, if there is any."""
        found = self.files(pattern)
        if len(found) > 1:
            raise InputError(f"{self.name} has both {found[0]} and {found[1]}. Pass one release alone.")
        return found[0] if found else None

    def digest(self, member: str) -> str:
        return checksum(self._members[member]).decode()

    def where(self, member: str) -> str:
        return str(self._members[member])

    def lines(self, member: str) -> Iterator[str]:
        return Source(self._members[member], self._encoding or "utf-8", flag_prefix="--terms-").lines()

    def fields(self, kind: str, separator: str, width: int) -> Iterator[list[str]]:
        """Yield the fields of each line of a file without a header, if the release has that file."""
        if not (file := self.file(kind)):
            return
        for number, line in enumerate(self.lines(file), 1):
            if not line.strip():
                continue
            fields = line.strip().split(separator)
            if len(fields) < width:
                raise InputError(
                    f"{self.where(file)}, line {number}: expected the {width} fields of {kind}, "
                    f"got {len(fields)}. The file is damaged: copy it again."
                )
            yield fields

    def rows(self, member: str, columns: Sequence[str]) -> Iterator[list[str]]:
        """Yield these columns of a file with a header. Tabs come with no quoting, and commas with it."""
        lines = self.lines(member)
        first = next(lines, "")
        if "\t" in first:
            reader = csv.reader(chain([first], lines), delimiter="\t", quoting=csv.QUOTE_NONE)
        else:
            reader = csv.reader(chain([first], lines), delimiter=";" if ";" in first else ",")
        try:
            header = [name.strip().casefold() for name in next(reader, [])]
            if missing := [name for name in columns if name.casefold() not in header]:
                raise InputError(f"{self.where(member)} has no column {missing[0]!r}. Pass it as published.")
            places = [header.index(name.casefold()) for name in columns]
            for cells in filter(any, reader):
                if len(cells) != len(header):
                    raise csv.Error(f"{len(cells)} cells under a header of {len(header)}")
                yield [cells[place] for place in places]
        except csv.Error as error:
            where = f"{self.where(member)}, line {reader.line_num}"
            raise InputError(f"{where}: {error}. The file is damaged: copy it again.") from error


class ZippedRelease(Release):
    """Is read without being unpacked."""

    def __init__(self, source: Source, encoding: str | None) -> None:
        self._path = source.path
        try:
            with zipfile.ZipFile(self._path) as archive:
                self._checksums = {
                    entry.filename: (entry.CRC, entry.file_size) for entry in archive.infolist()
                }
        except zipfile.BadZipFile as error:
            raise InputError(f"{source.name} is a damaged zip file ({error}). Copy it again.") from error
        super().__init__(source.name, {name: Path(source.name, name) for name in self._checksums}, encoding)

    def digest(self, member: str) -> str:
        return repr(self._checksums[member])

    def lines(self, member: str) -> Iterator[str]:
        try:
            with zipfile.ZipFile(self._path) as archive, archive.open(member) as file:
                yield from io.TextIOWrapper(file, self._encoding or "utf-8-sig")
        except (zipfile.BadZipFile, zlib.error, RuntimeError, LookupError, UnicodeError) as error:
            raise InputError(
                f"{self.where(member)} cannot be read ({error}). Unpack the zip file."
            ) from error


def _is_called(member: str, pattern: str) -> bool:
    return bool(re.fullmatch(rf"({pattern})(\.gz)?", PurePosixPath(member).name, re.IGNORECASE))
