"""What the page's requests hold. Texts travel only in bodies, never in an address."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from medmatch.files.cells import as_text
from medmatch.page.desk import Task
from modeling_tspmn.texts_tspmn import Text

MOST_TERMS = 500  # in one answer to a search


class AtDesk(BaseModel):
    terminology: str = Field(description="The key of the terminology that the tab shows")


class Passage(AtDesk):
    """A text to find terms in, or a phrase to link."""

    task: Task
    text: Any
    context: str = ""

    @property
    def checked(self) -> Text:
        return as_text(self.text, "The message") if self.task == "detect" else str(self.text or "")


class Reading(Passage):
    wanted: str | None = Field(None, description="The id of a term to show, however weak it is")


class Words(BaseModel):
    """Words of a passage. Typed ones have no `start`."""

    text: str
    turn: int | None = Field(None, ge=0)
    start: int | None = Field(None, ge=0)


class Verdict(Passage):
    """A finding by its content, and what the reviewer says of it. A missed one has no `id`."""

    mentions: list[Words] = Field(min_length=1)
    id: str = ""
    member: str = Field("", description="Among several terminologies, that of `id`")
    means: str = Field(description="The id of the term that the words do mean, or nothing if `id` is wrong")
    means_member: str = Field("", description="That of `means`, if it is another")
    status: Literal["", "present", "absent", "uncertain"] = ""


class Removal(AtDesk):
    keys: list[str]


class Undoing(AtDesk):
    change: str


class Query(AtDesk):
    query: str
    task: Task = "detect"
    by_meaning: bool = False
    limit: int = Field(30, ge=1, le=MOST_TERMS)


class Pair(BaseModel):
    text: str
    text_pair: str


class Chosen(BaseModel):
    key: str


class Pasted(BaseModel):
    text: str


class OfSpreadsheet(BaseModel):
    key: str
    sheet: str | None = None


class Download(BaseModel):
    key: str
    output: str = Field(description="Names the run whose result the tab shows")


class Coding(AtDesk, OfSpreadsheet):
    column: str | None = None
    task: Task
    goal: Literal["findings", "queue"] = "findings"
