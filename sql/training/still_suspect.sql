-- The suspects whose label has not changed while they were being judged.
from suspects
semi join internal.labelled using (doc_key, label)
