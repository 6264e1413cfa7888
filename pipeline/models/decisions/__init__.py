"""From any kind's scores to labels and a calibrated confidence: one label a text, or several."""

from pipeline.models.decisions.decision import Calibration, Decision
from pipeline.models.decisions.one_label import OneLabel
from pipeline.models.decisions.several_labels import SeveralLabels
from pipeline.models.labels import Labels

__all__ = ["Calibration", "Decision", "decision_for"]


def decision_for(labels: Labels, calibration: Calibration | None = None) -> Decision:
    sort = SeveralLabels if labels.separator else OneLabel
    return sort(labels, calibration or Calibration())
