"""The development API, for scripts that seed test scenarios. Without `--dev`, none of it is registered."""

from __future__ import annotations

from flask import Blueprint, request

from lladar_core import Json
from lladar_core.toolkit import validate

from .. import scenarios, sources
from ..tasks import KINDS, adjusted, starting_task
from .site import site

_PREVIEWED = 5
_COUNT = {"type": "integer", "minimum": 1}
_SEED = {"type": "integer"}
_DOWNLOAD = {"type": "object", "properties": {"sample_size": _COUNT, "split": {"type": "string"}, "seed": _SEED}}
_SCENARIO = {
    "type": "object",
    "required": ["dataset_id"],
    "properties": {
        "name": {"type": "string"},
        "dataset_id": {"type": "string"},
        "llars_type": {"enum": list(KINDS)},
        "item_count": _COUNT,
        "add_users": {"type": "array", "items": {"type": "string"}},
        "seed": _SEED,
    },
}

pages = Blueprint("dev", __name__, url_prefix="/api/dev")


@pages.get("/datasets")
def datasets() -> Json:
    return {"datasets": site().datasets().entries()}


@pages.post("/datasets/<dataset_id>/download")
def download(dataset_id: str) -> Json:
    store, body = site().datasets(), _body(_DOWNLOAD)
    sources.listing(store, dataset_id)
    size = int(body.get("sample_size", scenarios.USUAL_COUNT))
    metadata = store.download(dataset_id, limit=size, split=body.get("split"), seed=int(body.get("seed", 0)))
    return {
        "status": "success",
        "dataset_id": dataset_id,
        "samples_downloaded": metadata["samples"],
        "output_path": metadata["output_path"],
    }


@pages.get("/datasets/<dataset_id>/preview")
def preview(dataset_id: str) -> Json:
    store = site().datasets()
    sources.listing(store, dataset_id)
    limit = max(1, request.args.get("limit", _PREVIEWED, type=int))
    return {"dataset_id": dataset_id, "llars_format": True, "samples": store.threads(dataset_id, limit=limit)}


@pages.post("/scenarios/seed")
def seed() -> Json:
    body = _body(_SCENARIO)
    count, seed = int(body.get("item_count", scenarios.USUAL_COUNT)), int(body.get("seed", 0))
    pool = sources.from_dataset(site().datasets(), body["dataset_id"], count, seed)
    task = adjusted(starting_task(pool.task, body.get("llars_type"), pool.labels))
    plan = scenarios.Plan(task, body.get("add_users", ()), name=body.get("name"), count=count, seed=seed)
    made = scenarios.create(site().store, pool, plan)
    return {"status": "success", "scenario_id": made.id, "threads_created": made.size, "users_added": len(made.raters)}


def _body(schema: Json) -> Json:
    body: Json = request.get_json() if request.content_length else {}
    validate(body, schema, "The request")
    return body
