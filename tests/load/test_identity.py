"""The rules by which a row is a new document, a known one, or a new version."""

from mill import tickets

ROWS = tickets(60)
KEYED = [(f"{number:03}", text, label) for number, (text, label) in enumerate(ROWS)]


def test_the_same_file_again_adds_nothing_whatever_its_name(mill):
    mill("load", "t", mill.csv("a.csv", ROWS))
    [again] = mill.json("load", "t", mill.csv("copy.csv", ROWS))
    assert (again["loaded"], again["known"], mill.count("document_versions")) == (0, 60, 60)


def test_equal_texts_stay_separate_and_a_column_called_id_is_no_identity(mill):
    mill("load", "t", mill.csv("a.csv", [(1, "thanks a lot"), (1, "thanks a lot")], "id,text"))
    mill("load", "t", mill.csv("b.csv", [(1, "another day")], "id,text"))
    assert mill.count("documents where split = 'new'") == 3


def test_labelled_rows_train_and_the_rest_are_new(mill):
    mill("load", "t", mill.csv("a.csv", [("a b", "x"), ("c d", " "), ("", "y")]))
    assert mill.column("select split from documents order by line") == ["train", "new", "train"]


def test_the_same_file_with_other_options_supersedes_itself(mill):
    path = mill.csv("a.csv", ROWS)
    mill("load", "t", path)
    mill("load", "t", path, "--split", "test")
    assert mill.rows("select split, count(*) from documents group by all") == [("test", 60)]
    assert mill.count("document_versions") == 120
    mill("load", "t", path)
    assert mill.rows("select split, count(*) from documents group by all") == [("train", 60)]


def test_a_changed_file_is_refused_until_it_replaces_or_is_appended(mill):
    mill("load", "t", mill.csv("a.csv", ROWS))
    changed = mill.csv("a v2.csv", [*ROWS[1:], ("one more row", "bug")])
    error = mill.fails("load", "t", changed)
    assert "--replace" in error and "--append" in error
    mill("load", "t", changed, "--replace")
    assert mill.count("documents") == 60
    resorted = mill.csv("sorted.csv", sorted(ROWS))
    mill.fails("load", "t", resorted)
    mill("load", "t", resorted, "--append")
    assert mill.count("documents") == 120


def test_an_export_that_grows_is_a_repeat_but_a_night_of_stock_phrases_is_not(mill):
    mill("load", "t", mill.csv("all.csv", ROWS[:10]))
    assert "mostly repeats" in mill.fails("load", "t", mill.csv("all.csv", ROWS))
    phrases = [(text,) for text, _ in ROWS]
    mill("load", "u", mill.csv("monday.csv", phrases[:40], "text"))
    mill("load", "u", mill.csv("tuesday.csv", phrases[::-1][:50], "text"))


def test_a_known_id_only_fills_in_a_missing_label(mill):
    mill(
        "load",
        "t",
        mill.csv("a.csv", [("1", "a b", ""), ("2", "c d", "old")], "id,text,label"),
        "--id",
        "id",
    )
    result = mill(
        "load", "t", mill.csv("b.csv", [("1", "a b", "late"), ("2", "c d", "new")], "id,text,label")
    )
    assert mill.rows("select doc_id, label, split from documents order by 1") == [
        ("1", "late", "train"),
        ("2", "old", "train"),
    ]
    assert "another label" in result.err


def test_a_known_id_with_another_text_is_a_new_version_without_the_label(mill):
    mill("load", "t", mill.csv("a.csv", KEYED, "id,text,label"), "--id", "id")
    edited = mill.csv("b.csv", [("007", "edited since")], "id,text")
    assert "--update" in mill.fails("load", "t", edited)
    mill("load", "t", edited, "--update")
    assert mill.rows("select text, label, split from documents where doc_id = '007'") == [
        ("edited since", None, "new")
    ]
    assert mill.json("load", "t", "a.csv")[0]["known"] == 60
    assert mill.value("select text from documents where doc_id = '007'") == "edited since"


def test_a_few_edits_of_unlabelled_texts_pass_and_many_do_not(mill):
    rows = [row[:2] for row in KEYED]
    mill("load", "t", mill.csv("a.csv", rows, "id,text"), "--id", "id")
    assert (
        mill.json("load", "t", mill.csv("b.csv", [("000", "edited"), *rows[1:]], "id,text"))[0][
            "loaded"
        ]
        == 1
    )
    assert "--update" in mill.fails(
        "load", "t", mill.csv("c.csv", [(i, t + "!") for i, t in rows], "id,text")
    )


def test_ids_within_one_file(mill):
    rows = [("1", "a b"), ("1", "a b"), ("", "no id"), ("2", "c d")]
    [loaded] = mill.json("load", "t", mill.csv("a.csv", rows, "id,text"), "--id", "id")
    assert [loaded[key] for key in ("rows", "loaded", "known", "rejected")] == [4, 2, 1, 1]
    error = mill.fails("load", "t", mill.csv("b.csv", [("5", "this"), ("5", "that")], "id,text"))
    assert '"5"' in error and "lines 2 and 3" in error


def test_a_folder_that_has_grown_adds_only_its_new_files(mill):
    for index, (text, label) in enumerate(ROWS[:9]):
        mill.file(f"corpus/{label}/{index}.txt", text)
    mill("load", "t", "corpus")
    mill.file("corpus/bug/new.txt", "a fresh one")
    assert mill.json("load", "t", "corpus", "--append")[0]["loaded"] == 1


def test_a_column_with_few_values_is_no_label_unless_it_holds_the_tasks(mill):
    mill("load", "t", mill.csv("a.csv", ROWS))
    tonight = [(text, "web") for text, _ in tickets(20, seed=3)]
    mill("load", "t", mill.csv("b.csv", tonight, "text,channel"))
    assert mill.count("documents where split = 'new' and label is null") == 20


def test_several_labels_are_sorted_and_must_be_declared(mill):
    path = mill.csv(
        "a.csv",
        [("a", "joy"), ("b", "fear"), ("c", "awe"), ("d", "joy, fear"), ("e", "joy,awe,joy")],
    )
    assert "--multi-label" in mill.fails("load", "t", path)
    mill("load", "t", path, "--multi-label", ",")
    mill("load", "t", mill.file("b.jsonl", '{"text": "f", "label": ["joy", "awe"]}'))
    assert mill.column("select label from documents order by text")[3:] == [
        "fear,joy",
        "awe,joy",
        "awe,joy",
    ]
