"""The kind `finetuned`: a cascade whose encoder has learnt the task."""

from pipeline.models.cascade import Cascade, Teacher
from pipeline.models.examples import Examples
from pipeline.models.finetuning_plan import FinetuningOptions


class Finetuned(Cascade):
    Options = FinetuningOptions
    grid = {"learning_rate": [1e-4, 3e-4]}
    needs_to_learn = ("transformers", "finetune")
    is_slow_to_fit = True

    @classmethod
    def teacher_for(cls, examples: Examples) -> Teacher:
        from pipeline.models.finetuning import FineTuner

        return FineTuner(examples, cls.options(examples.settings))
