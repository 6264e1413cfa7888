-- The versions that have a label.
from internal.once_labelled
where label is not null
