-- One row per version that has a production answer: the latest.
select answers.*
from internal.answers as answers
anti join record.overruled as overruled
    on answers.doc_key = overruled.doc_key and answers.run_id = overruled.answer_run_id
where role = 'production'
