"""However a table is saved, it gives the same records."""

import csv
import io
import json
import re
import zipfile
from datetime import date
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from batteries.base.errors import BadInput
from batteries.data.records import Record
from batteries.formats.records import options as limits
from batteries.workflows.records import ReadOptions, read_file, read_records
from tests.support.tickets import BATTERY, HEADER, ROWS

CLEAN = [Record(name, {"text": text}, {"queue": queue, "urgent": urgent}) for name, text, queue, urgent in ROWS]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def read(data, name="", battery=BATTERY, **options):
    return read_records(data.encode() if isinstance(data, str) else data, name, battery, ReadOptions(**options))


def texts(*arguments, **options):
    return [record.state["text"] for record in read(*arguments, **options).records]


def delimited(rows=(HEADER, *ROWS), **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def parquet(objects):
    stream = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(objects), stream)
    return stream.getvalue()


SAVED = {
    **{f"separator {each!r}": delimited(delimiter=each) for each in ",;\t|"},
    **{f"line end {each!r}": delimited().replace("\r\n", each) for each in ("\n", "\r")},
    **{each: delimited().encode(each) for each in ("utf-8-sig", "utf-16", "utf-32", "utf-16-be")},
    "mark before a quoted header": delimited(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "padded title": delimited([["Tickets, week 3", "", "", ""], ["", "", "", ""], HEADER, *ROWS]),
    "two titles": delimited([["Tickets"], ["Exported", "2026-01-01"], [], HEADER, *ROWS]),
    "empty rows": delimited([HEADER, [], ROWS[0], [""] * 4, *ROWS[1:], []]),
    "empty columns": delimited([["", *row, ""] for row in (HEADER, *ROWS)]),
    "totals": delimited([HEADER, *ROWS, ["Total", "4", "", "2"]]),
    "export details": delimited([HEADER, *ROWS, [], ["(4 rows)"], ["Exported on 2026-01-01 by Ann", "", "", ""]]),
    "header again": delimited([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "loose header": delimited([["ID ", "text", "Expected Queue", " URGENT"], *ROWS]),
    "fenced": f"```csv\n{delimited()}```\n",
    "fenced json": f"```json\n{json.dumps(OBJECTS)}\n```",
    "separator hint": "sep=;\r\n" + delimited(delimiter=";"),
    "json": json.dumps(OBJECTS, indent=2),
    "json in a wrapper": json.dumps({"version": 1, "data": OBJECTS}),
    "json by id": json.dumps({each["id"]: {k: v for k, v in each.items() if k != "id"} for each in OBJECTS}),
    "json columns": json.dumps({name: [each[name] for each in OBJECTS] for name in HEADER}),
    "json rows": json.dumps([HEADER, *ROWS]),
    "json lines": "\n\n".join(map(json.dumps, OBJECTS)),
    "indented objects": "\n".join(json.dumps(each, indent=1) for each in OBJECTS),
    "nested labels": json.dumps([{"id": each.id, **each.state, "labels": each.expect} for each in CLEAN]),
    "record lines": "\n".join(json.dumps({"id": r.id, "state": r.state, "expect": r.expect}) for r in CLEAN),
    "xlsx": workbook(About=[["Read me"]], Tickets=[["Week 3"], [], HEADER, *ROWS, ["", "Grand total", "", 2]]),
    "parquet of record lines": parquet([{"id": r.id, "state": r.state, "expect": r.expect} for r in CLEAN]),
    "parquet": parquet(OBJECTS),
}


@pytest.mark.parametrize("form", SAVED)
def test_same_as_the_clean_file(form):
    assert list(read(SAVED[form]).records) == CLEAN


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("The café charged me €5", "cp1252"),
        ("Děkuji, přeji si vrátit peníze za objednávku", "cp1250"),
        ("Верните деньги за заказ, пожалуйста", "cp1251"),
        ("Proszę o zwrot pieniędzy, błąd płatności", "cp1250"),
        ("Θέλω τα χρήματά μου πίσω", "cp1253"),
        ("Siparişim nerede, lütfen yardım", "cp1254"),
        ("注文した商品が届かないので、返金してください", "cp932"),
        ("我的订单还没有到，请给我退款，谢谢你", "gbk"),
    ],
)
def test_another_encoding_is_read_and_named_however_late_it_shows(text, encoding):
    lines = ["Where is it?"] * 20_000 + [text]
    found = read("\r\n".join(lines).encode(encoding))
    assert found.records[20_000].state == {"text": text}
    assert re.match(r"Read as \w+, so check", found.notes[0]) and text[-5:] in found.notes[0]


def test_an_encoding_can_be_named():
    data = "Верните деньги за заказ, пожалуйста".encode("utf-16-le")
    with pytest.raises(BadInput, match="--encoding"):
        read(data)
    assert texts(data, encoding="utf-16-le") == ["Верните деньги за заказ, пожалуйста"]


def test_the_line_that_does_not_decode_is_named_with_the_ways_out():
    with pytest.raises(BadInput, match=r"Line 5,002 is not UTF-8.*CSV UTF-8.*--encoding cp1252"):
        read(("text\n" + "Un café\n" * 5000).encode() + b"Un caf\xe9\n")
    with pytest.raises(BadInput, match="Line 1 is not cp1252"):
        read(b"Un caf\x81\n", encoding="cp1252")
    with pytest.raises(BadInput, match="cannot be read as western"):
        read(b"Hello\n", encoding="western")


@pytest.mark.parametrize(
    ("line", "labels", "name"),
    [
        ("Order {n} is late, {label}", ["Late parcel", "Crash", "Privacy"], "a.csv"),
        ('"Order {n} is late", "{label}"', ["late_parcel", "crash", "privacy"], ""),
    ],
)
def test_what_may_be_a_column_of_labels_is_asked_about(line, labels, name):
    lines = [line.format(n=n, label=label) for n, label in enumerate(labels)]
    with pytest.raises(BadInput, match="--layout lines"):
        read("\n".join(lines), name)
    assert len(texts("\n".join(lines), name, layout="lines")) == 3


@pytest.mark.parametrize("name", ["", "a.txt", "a.csv"])
@pytest.mark.parametrize(
    "lines",
    [
        ["Hello, my card is lost", "If it ships today, I can wait", "I paid, but nothing came"],
        [f"{word}, order {n} is late" for n, word in enumerate(["Hi", "Hello"] * 5)],
        [f"Order {n} is late, please help" for n in range(10)],
        ["I paid 1,000 dollars", "You owe me $2,500 now", "It was 3,50 euros"],
        [f"Order {n} is late, {end}" for n, end in enumerate(["thank you", "can you check"] * 5)],
        ["See a|b for details", "Nothing came"],
        ["It broke; fix it", "I waited; nobody came"],
        ['"Free" is not free', "[URGENT] help me", "NA", "007"],
        ["[URGENT] the site is down"],
        ["the app crashes,please fix", "my card is lost,please help me", "cannot log in,it says wrong password"],
        ["the app crashes,please fix", "order late,very annoying", "charged twice,need refund"],
        ["the app crashes,please fix", "the site is down,please fix", "login is broken,please fix"],
    ],
)
def test_sentences_are_one_record_a_line(lines, name):
    assert texts("\n".join(lines), name) == lines


def test_one_column_with_a_header():
    assert texts('text\n"Hello, there"\nWell, no\n"two\nlines"\n') == ["Hello, there", "Well, no", "two\nlines"]


def test_blank_lines_separate_messages_but_a_stray_one_does_not():
    messages = ["Hi,\nmy card is lost.\nAnn", "Where is it?", "Hello,\nplease call me."]
    assert texts("\n\n".join(messages)) == messages
    lines = [f"Order {n} is late" for n in range(20)]
    assert texts("\n".join([*lines[:10], "", *lines[10:]])) == lines


@pytest.mark.parametrize("blank", range(1, 5))
def test_a_short_list_with_a_stray_blank_line(blank):
    lines = ["My card is lost", "Where is my parcel?", "The app crashes.", "iPhone refund please", "I cannot log in"]
    assert texts("\n".join([*lines[:blank], "", *lines[blank:]])) == lines


LETTERS = [
    "Hi team,\n\nI was charged twice for my order.\n\nThanks,\nAnn",
    "Hello,\n\nMy parcel is lost.\n\nRegards",
]
EMAILS = [f"From: {n}@example.com\nSubject: Help\n\n{letter}" for n, letter in enumerate(LETTERS)]


@pytest.mark.parametrize("between", ["\n\n\n", "\n\n---\n\n", "\n=====\n"])
@pytest.mark.parametrize("messages", [LETTERS, EMAILS, LETTERS[:1], EMAILS[:1]])
def test_emails_stay_whole(messages, between):
    assert texts(between.join(messages) + "\n") == messages


@pytest.mark.parametrize("name", ["emails.txt", "emails_headers.txt"])
def test_emails_as_they_were_reported(shared, name):
    assert len(read_file(shared / "inputs" / name, BATTERY).records) == 2


def test_a_rule_above_a_signature_separates_nothing():
    assert len(texts(f"{LETTERS[0]}\n\n-----\nAcme Ltd\n\nLondon")) == 1


def test_letters_with_nothing_between_them_are_asked_about_and_any_division_can_be_chosen():
    with pytest.raises(BadInput, match=r"Say what separates the records.*--separator-line"):
        read("\n\n".join(LETTERS))
    assert texts("\n\n".join(LETTERS), layout="whole") == ["\n\n".join(LETTERS)]
    assert texts("\nNEXT\n".join(LETTERS), separator_line="NEXT") == LETTERS
    assert texts("a\n\nb\n\n\nc", layout="sections") == ["a\n\nb", "c"]


def test_semicolons_with_commas_in_the_text():
    found = read("text;queue\nOne, two, three;billing\nFour, five;shipping\n").records
    assert [(r.state["text"], r.expect["queue"]) for r in found] == [
        ("One, two, three", "billing"),
        ("Four, five", "shipping"),
    ]


def test_a_markdown_table():
    [record] = read("| text | queue |\n|---|---|\n| Lost card | billing |\n").records
    assert record.state["text"].strip() == "Lost card"


def test_stray_quotes_swallow_no_rows():
    assert texts('text\tqueue\n"Odd start\tbilling\nodd end"\tshipping\n') == ['"Odd start', 'odd end"']


@pytest.mark.parametrize("typed", ["NA", "None", "null", "yes", "007", "1.10"])
def test_values_stay_as_typed(typed):
    [record] = read(f"id,text,queue\n{typed},{typed},{typed}\n").records
    assert record == Record(typed, {"text": typed}, {"queue": typed})


def test_typed_cells():
    [cells] = read(
        workbook(A=[["id", "text", "severity", "day"], [7, 1.5, 2, date(2026, 1, 2)]]), state_columns=("text",)
    ).records
    assert cells == Record("7", {"text": "1.5"}, {"severity": "2"}, {"day": "2026-01-02"})
    row = {"text": "a", "severity": float("nan"), "day": date(2026, 1, 2), "sum": Decimal("1.10")}
    [typed] = read(parquet([row]), state_columns=("text",)).records
    assert typed == Record("1", {"text": "a"}, {}, {"day": "2026-01-02", "sum": "1.10"})


def test_ids_become_unique_and_empty_rows_are_reported():
    found = read("id,text\na,one\na,two\na_2,three\n,four\nb,\n")
    assert found.records.ids == ["a", "a_3", "a_2", "4"]
    assert "Skipped 1 row" in found.notes[0] and "a_3" in found.notes[1]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "no records"),
        ("text,queue\n", "no records"),
        ("text,queue\nfine,billing\nOh, no,billing\n", "Row 3 has 3 cells"),
        ('text,queue\n"a, b",billing\n"open,billing\nnext,billing\n', "Line 3 opens a quoted cell"),
        ('{"text": "a"}\n{"text": NaN}\n', "Line 2 is not valid JSON.*NaN"),
        ('[\n{"text": "a"},\n]', "Line 3 is not valid JSON"),
        ('{"state": "a"}\n{"state": 3}\n', "Record 2 needs a “state”"),
        ('[{"text": "a"}, 3]', "Record 2 is not a JSON object"),
        ('{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "several lists"),
        ('{"state": ' + "[" * 200 + "]" * 200 + "}", "100 levels"),
        ('{"state": ' + "[" * 100_000, "100 levels"),
        ('{"text": ' + "[" * 200 + "]" * 200 + "}", "Record 1 is nested"),
        (b"PK\x03\x04 not a workbook", "spreadsheet"),
        (parquet(OBJECTS)[:60], "Parquet"),
        (bytes(range(256)), "not UTF-8"),
        (b"%PDF-1.4\n1 0 obj\n", "PDF"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_name_the_cause(data, message):
    with pytest.raises(BadInput, match=message):
        read(data)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_RECORDS", "MAX_COLUMNS", "MAX_CELLS"])
@pytest.mark.parametrize("form", ["separator ','", "json lines", "xlsx", "parquet"])
def test_limits(monkeypatch, limit, form):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(BadInput, match="limit"):
        read(SAVED[form])


def test_a_stray_cell_far_from_the_table_costs_no_memory():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in HEADER, *ROWS:
        book.active.append(row)
    book.active["XFD1000000"], book.active["ZZ500000"].style = " ", "Good"  # as a grid, it would take 500 GB
    book.save(stream)
    assert list(read(stream.getvalue()).records) == CLEAN


def test_a_sheet_that_repeats_a_shared_text_past_the_limit_is_refused_unread():
    stream, rows = io.BytesIO(), '<row><c t="s"><v>1</v></c></row>' * 400_000
    with zipfile.ZipFile(stream, "w") as book:
        book.writestr("xl/sharedStrings.xml", f"<sst><si><t>a</t></si><si><t>{'word ' * 6000}</t></si></sst>")
        book.writestr("xl/worksheets/sheet1.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>")
    with pytest.raises(BadInput, match="more than 1 GB"):
        read(stream.getvalue())


@pytest.mark.parametrize("wrap", [lambda texts: texts, lambda texts: pa.StructArray.from_arrays([texts], ["body"])])
def test_parquet_that_unpacks_past_the_limit_is_refused_unread(wrap):
    stream = io.BytesIO()
    repeats = pa.DictionaryArray.from_arrays(pa.repeat(0, 400_000), ["word " * 6000])
    pq.write_table(pa.table({"text": wrap(repeats)}), stream, store_schema=False)
    with pytest.raises(BadInput, match="more than 1 GB"):
        read(stream.getvalue())


@pytest.mark.parametrize("empty", [None, "", " \n", [], {"body": None}])
def test_a_record_with_nothing_to_send_is_skipped_and_counted(empty):
    lines = [{"state": {"text": "a"}}, {"state": {"text": empty}}, {"state": empty}, {"state": {"text": 0}}]
    for items, kept in (lines, ["1", "4"]), ([{"text": "a"}, {"text": empty}, {"text": empty}], ["1"]):
        found = read(json.dumps(items))
        assert found.records.ids == kept and "Skipped 2 rows" in found.notes[0]
    lines = [{"state": {"text": "a", "plan": "pro"}}, {"state": {"text": empty, "plan": "pro"}}]
    assert read(json.dumps(lines), battery=BATTERY.replace(fields=["text"])).records.ids == ["1"]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(BadInput, match=r"gone\.csv: No such file"):
        read_file(tmp_path / "gone.csv", None)


@given(st.lists(st.text('ab ,;|\t"\né', min_size=1).filter(str.strip), min_size=1), st.sampled_from(",;\t|"))
def test_any_text_survives_a_table(cells, separator):
    assert texts(delimited([["text", "queue"], *([cell, "billing"] for cell in cells)], delimiter=separator)) == cells


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*',;\t"\n{}[]: 1', "text", "id", "queue", '"state"', "null"])).map("".join))
def test_any_text_is_read_or_refused_with_a_message(text):
    try:
        assert len(read(text).records)
    except BadInput as error:
        assert str(error).endswith(".")


def test_a_label_column_that_fits_nothing_is_pointed_out():
    [note] = read("text,label\nLost card,a\nLate box,b\n", state_columns=("text",)).notes
    assert '--label "label=KEY"' in note


def test_one_loosely_spelled_label_does_not_cost_the_column():
    found = read("urgent\tMy card was lost today\nlater\tThe box came very late\nLater.\tI would like a brochure\n")
    assert [record.expect for record in found.records] == [{"urgent": word} for word in ("urgent", "later", "Later.")]


def test_a_battery_is_not_read_as_records():
    with pytest.raises(BadInput, match="Python module"):
        read("import enum\n", "triage.py")
