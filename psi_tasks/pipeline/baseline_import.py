"""Makes a baseline of bins that were fitted elsewhere."""

from psi_tasks.baselines import file as baseline_file
from psi_tasks.baselines.importing.request import Request, match
from psi_tasks.config.sample import Sample
from psi_tasks.core.baseline import Baseline
from psi_tasks.pipeline import baselines
from psi_tasks.pipeline.job import Job


def import_baseline(job: Job, request: Request) -> baselines.Written:
    version, who = request.version, (request.author, request.reason)
    baseline_file.refuse_existing(job.project, job.name, version)
    found = match(job.name, job.monitor, request)
    files = ", ".join(path.name for path in request.paths)
    if found.profile:
        source = baselines.provenance(job, *who, f"imported from {files}")
        written = Baseline(
            job.name, version, source, found.bins, found.profile, points=found.points
        )
        baseline_file.save(job.project, written)
        return baselines.Written(written, found.notes)
    sample = Sample(request.periods)
    created = baselines.create(job, version, sample, *who, found.bins, found.points, files)
    return created._replace(notes=[*found.notes, *created.notes])
