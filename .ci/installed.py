"""Tries the API of an installed labelmill, on the warehouse of its demo."""

import pickle
from importlib.metadata import files

import labelmill

paths = [path for path in files("labelmill") if path.parts[0] != ".."]
assert {path.parts[0].partition("-")[0] for path in paths} == {"labelmill"}
assert "labelmill/py.typed" in map(str, paths)

warehouse = labelmill.Warehouse()
demo = warehouse.task("demo")
rows = warehouse.sql("select text, label from documents where split = 'train'")
assert len(demo.score(rows["text"][:3] + " again")) == 3
demo.report()
demo.export("model.zip")
estimator = pickle.loads(pickle.dumps(labelmill.TextClassifier().fit(*rows)))
assert estimator.model_.predict(rows).equals(labelmill.load_model("model.zip").predict(rows))
assert warehouse.verify().differences.is_empty()
