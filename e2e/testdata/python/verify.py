"""Prints the type of each webhook in trials.json, or that it is refused."""

import base64
import json
from pathlib import Path
from typing import Any, get_args, get_origin

from typing_extensions import Literal, get_type_hints, is_typeddict  # noqa: UP035 - these know NotRequired

from ringback import Job, VerificationError, events, webhooks

FORMATS = {
    "standard": (webhooks.verify_standard, events.JobEvent, "type"),
    "svix": (webhooks.verify_svix, Job, "status"),
    "accessful": (webhooks.verify_accessful, events.AccessfulEvent, "type"),
    "accessful-2026-06-05": (webhooks.verify_accessful, events.AccessfulEvent, "type"),
    "extract": (webhooks.verify_extract, events.ExtractEvent, "event"),
}
RETIRED_SECRET = "whsec_" + base64.b64encode(bytes(32)).decode()


def check_shape(value: Any, shape: Any) -> None:
    """The declared types must be true of what the server sends."""
    if is_typeddict(shape):
        fields = get_type_hints(shape)
        assert shape.__required_keys__ <= value.keys() <= fields.keys(), (shape, value)
        for name, member in value.items():
            check_shape(member, fields[name])
    elif get_origin(shape) is Literal:
        assert value in get_args(shape), (shape, value)
    elif shape in (str, int, bool):
        assert isinstance(value, shape), (shape, value)


for trial in json.loads(Path("trials.json").read_bytes()):
    verify, shape, type_field = FORMATS[trial["contract"]]
    body = base64.b64decode(trial["body"])
    headers = {name: values[0] for name, values in trial["headers"].items()}
    try:
        event = verify(body, headers, trial["secret"])
    except VerificationError:
        print("refused")
    except ValueError:
        print("unusable-secret")
    else:
        check_shape(event, shape)
        shouted = {name.upper(): value for name, value in headers.items()}
        assert verify(body, shouted, [RETIRED_SECRET, trial["secret"]]) == event
        assert trial["contract"] != "standard" or events.is_job_event(event)
        print(event[type_field])
