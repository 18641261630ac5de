"""Uploads a file with one of Python's HTTP libraries, and prints the answer."""

import asyncio
import os
import sys
from pathlib import Path

import aiohttp
import httpx
import requests

library, path = sys.argv[1], Path(sys.argv[2])
url = os.environ["URL"]
headers = {"Authorization": "Bearer " + os.environ["KEY"]}


async def with_aiohttp() -> str:
    form = aiohttp.FormData(quote_fields=False)
    form.add_field("file", path.read_bytes(), filename=path.name, content_transfer_encoding="base64")
    async with aiohttp.ClientSession() as session, session.post(url, data=form, headers=headers) as answer:
        return await answer.text()


if library == "aiohttp":
    print(asyncio.run(with_aiohttp()))
else:
    post = requests.post if library == "requests" else httpx.post
    print(post(url, headers=headers, files={"file": path.open("rb")}).text)
