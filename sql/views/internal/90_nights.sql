-- One row per night. Of a day that came in several runs, the last holds them all.
from record.nights
qualify day is null or night_id = max(night_id) over (partition by model_id, day)
