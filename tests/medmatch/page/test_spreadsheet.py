import io

import openpyxl
import pytest

ROWS = 'bed,remark,complaint\n01,"a long remark about something else altogether",no fever\n'
ROWS += "02,,my head is pounding\n03,,a cough at night\n"


def downloaded(tab, run):
    response = tab.post("spreadsheet/download", key=run["key"], output=run["output"])
    header, *rows = openpyxl.load_workbook(io.BytesIO(response.content)).active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_the_sheet_and_the_column_are_guessed_from_many_rows(tab):
    book = openpyxl.Workbook()
    book.active.append(["about this file"])
    march = book.create_sheet("March")
    for line in ROWS.splitlines():
        march.append(line.split(","))
    book.save(content := io.BytesIO())
    layout = tab.upload("spreadsheet/upload", "ward.xlsx", content.getvalue()).json()
    assert (layout["sheets"], layout["sheet"], layout["column"]) == (["Sheet", "March"], "March", "complaint")
    result = tab.run(layout["key"], sheet="March", column="complaint")["result"]
    assert (result["rows"], result["with_findings"], result["name"]) == (3, 3, "ward-coded.xlsx")


def test_no_outdated_result_is_handed_out(tab):
    key = tab.upload("spreadsheet/upload", "ward.csv", ROWS).json()["key"]
    run = tab.run(key, column="complaint")
    assert downloaded(tab, run)[0].items() >= {"bed": "01", "id": "S1", "status": "absent"}.items()
    tab.judge("a cough at night", "cough", "S2")
    assert "Code it again" in tab.refusal("spreadsheet/download", key=key, output=run["output"])
    assert "S2" not in [row["id"] for row in downloaded(tab, tab.run(key, column="complaint"))]
    assert "Another tab" in tab.refusal("spreadsheet/download", key=key, output=run["output"])


@pytest.mark.parametrize("task", ["detect", "link"])
def test_the_queue_has_the_doubtful_first_and_each_of_its_items_has_a_card(tab, task):
    key = tab.upload("spreadsheet/upload", "lines.txt", "fever\nmy head is pounding\n").json()["key"]
    items = tab.run(key, "queue", column="text", task=task)["result"]["items"]
    assert items[0]["row"] == 2
    for item in items:
        cards = tab("read", task=task, text=item["text"], wanted=item["id"])["cards"]
        assert (item["id"], item["start"]) in [(one["id"], one["mentions"][0]["start"]) for one in cards]


def test_a_file_that_cannot_be_coded_says_why(tab):
    key = tab.upload("spreadsheet/upload", "empty.csv", "bed,text\n").json()["key"]
    assert tab.run(key, column="text")["error"] == "empty.csv has no rows below its header."
    assert "PDF" in tab.upload("spreadsheet/upload", "scan.pdf", "%PDF-1.4").json()["detail"]
