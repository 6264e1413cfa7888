-- One row per model and term that it knows.
select task, model_id, term_id, family, shown_term(family, term) as term, documents, idf
from record.model_terms
join record.model_cards using (model_id)
where family <> 'erased'
