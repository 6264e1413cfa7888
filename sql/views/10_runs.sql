-- One row per command that wrote. A score over several tasks has one run a task.
select
    task,
    run_id,  -- Rises with every run.
    command,  -- The command, such as load or score.
    status,  -- ok, failed or interrupted.
    "user",  -- The account that ran it.
    host,  -- The machine that it ran on.
    started_at,  -- When it began.
    finished_at,  -- When it ended or, if it was killed, when the next command found that out.
    arguments,  -- The command line, as a JSON array.
    inputs,  -- The SHA-256 of each input file, as a JSON object.
    coalesce(ends.versions, starts.versions) as versions,  -- Of labelmill and the libraries used.
    counts,  -- What it did, as a JSON object of counts.
    error  -- Why it failed.
from record.run_starts as starts
join record.run_ends as ends using (run_id)
