import random

from mill import FILLER, read_csv, texts, traces

JOBS = "salary vacancy interview resume hiring recruiter career internship".split()


def jobs(count):
    chance = random.Random(0)
    return [(" ".join(chance.sample(JOBS, 3) + chance.sample(FILLER, 3)),) for _ in range(count)]


def test_a_usual_night_has_nothing_new(trained):
    assert "Nothing new" in trained("discover", "t").out
    trained("score", "t", trained.night("a.csv", 500, 4))
    assert "Nothing new" in trained("discover", "t").out
    assert "no topic 1" in trained.fails("review", "t", "--topic", 1)


def test_a_new_kind_is_found_reviewed_and_forgotten(trained):
    trained("score", "t", trained.night("a.csv", 500, 4))
    trained("score", "t", trained.csv("b.csv", jobs(60) + texts(5, 9), "text"))
    [topic] = trained.json("discover", "t")["topics"]
    assert 45 <= topic["size"] <= 66
    assert set(topic["terms"][0].split()) <= set(JOBS)
    assert {(text,) for text in topic["examples"]} < set(jobs(60))
    assert trained.count("discoveries where topic = 1") == topic["size"]
    trained("review", "t", "--topic", 1, "--limit", 10)
    sheet = {row["doc_id"] for row in read_csv(trained.folder / "review.csv")}
    assert len(sheet) == 10
    assert sheet < set(trained.column("select doc_id from discoveries"))
    assert trained.json("discover", "t", "--since", "2999-01-01")["topics"] == []
    trained("forget", "t", "--source", "b.csv", "--yes")
    assert [word for word in JOBS if traces(trained, word)] == []


def test_it_needs_labels_to_compare_with(mill):
    mill("load", "t", mill.night("a.csv", 50, 1))
    assert "labelmill review t" in mill.fails("discover", "t")
