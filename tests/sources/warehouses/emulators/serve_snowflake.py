"""Runs fakesnow on the port given, in its own environment, with what it lacks papered over."""

import gzip
import json
import re
import sys

import uvicorn
from fakesnow.server import app as emulator
from fakesnow.server import login_request, query_request
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route


async def body_of(request):
    body = await request.body()
    return json.loads(gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body)


async def login(request):
    """It takes a key pair alone, as Snowflake does of a service user."""
    if (await body_of(request))["data"].get("AUTHENTICATOR") != "SNOWFLAKE_JWT":
        refusal = "Incorrect username or password was specified."
        return JSONResponse({"data": {}, "code": "390100", "message": refusal, "success": False})
    reply = json.loads((await login_request(request)).body)
    lives = dict.fromkeys(["validityInSeconds", "masterValidityInSeconds"], 3600)
    reply["data"] |= {"masterToken": "master", "sessionId": 1, **lives}
    return JSONResponse(reply)


async def query(request):
    """It has neither ALTER SESSION nor COLLATE. Its text compares exactly anyway."""
    body = await body_of(request)
    sql = re.sub(r"^ALTER SESSION SET STATEMENT_TIMEOUT.*", "SELECT 1", body["sqlText"])
    sql = re.sub(r"COLLATE(\(CAST\(.*? AS VARCHAR\)), 'utf8'\)", r"\1)", sql, flags=re.DOTALL)
    changed = json.dumps(body | {"sqlText": sql}).encode()
    request._body = gzip.compress(changed) if request.headers.get("Content-Encoding") else changed
    return await query_request(request)


ours = [
    Route("/session/v1/login-request", login, methods=["POST"]),
    Route("/queries/v1/query-request", query, methods=["POST"]),
]
app = Starlette(routes=[*ours, *emulator.routes])
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="warning")
