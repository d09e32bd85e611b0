"""The OpenLineage facets of a run: who started it, and why it failed."""

import hashlib
import os
import traceback
import uuid
from datetime import datetime, timezone
from typing import Any

_MESSAGE_LENGTH, _STACK_LENGTH = 2_000, 16_000


def parent() -> dict[str, Any]:
    """Returns the facet that names the scheduler's run, if the environment tells of one."""
    namespace, job, run = _given_parent() or _airflow_task() or ("", "", "")
    return {"parent": {"run": {"runId": run}, "job": {"namespace": namespace, "name": job}}} if run else {}


def _given_parent() -> list[str] | None:
    parts = os.environ.get("OPENLINEAGE_PARENT_ID", "").strip().rsplit("/", 2)
    return parts if len(parts) == 3 else None


def _airflow_task() -> list[str] | None:
    """Works out the id that Airflow's OpenLineage provider gives to this try of the task."""
    env = os.environ
    try:
        job = f"{env['AIRFLOW_CTX_DAG_ID']}.{env['AIRFLOW_CTX_TASK_ID']}"
        attempt = env["AIRFLOW_CTX_TRY_NUMBER"]
        date = env.get("AIRFLOW_CTX_LOGICAL_DATE") or env["AIRFLOW_CTX_EXECUTION_DATE"]
        moment = datetime.fromisoformat(date.replace("Z", "+00:00")).astimezone(timezone.utc)
    except (KeyError, ValueError):
        return None
    namespace = env.get("AIRFLOW__OPENLINEAGE__NAMESPACE") or env.get("OPENLINEAGE_NAMESPACE") or "default"
    seed = f"{moment.isoformat()}{namespace}.{job}.{attempt}.{env.get('AIRFLOW_CTX_MAP_INDEX', -1)}"
    digest = hashlib.sha1(os.fsencode(seed), usedforsecurity=False).hexdigest()
    # A UUID of version 7, whose random part is the start of the digest.
    variant = int(digest[3], 16) & 0b11 | 0b1000
    run = uuid.UUID(f"{int(moment.timestamp() * 1000) % 2**48:012x}7{digest[:3]}{variant:x}{digest[4:19]}")
    return [namespace, job, str(run)]


def failure(error: BaseException) -> dict[str, Any]:
    """Returns the facet that holds an exception. A long stack keeps its end, where the cause is."""
    message = "".join(traceback.format_exception_only(error)).strip()[:_MESSAGE_LENGTH]
    stack = "".join(traceback.format_exception(error))[-_STACK_LENGTH:]
    facet = {"message": _unicode(message), "programmingLanguage": "python", "stackTrace": _unicode(stack)}
    return {"errorMessage": facet}


def _unicode(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
