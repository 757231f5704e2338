"""Prints botocore's ElastiCache IAM token for each case of a JSON list on standard input."""

import json
import sys

from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

tokens = []
for case in json.load(sys.stdin):
    query = {"Action": "connect", "User": case["Name"]}
    if case["Serverless"]:
        query["ResourceType"] = "ServerlessCache"
    request = AWSRequest("GET", f"https://{case['Cache'].lower()}/", params=query)
    credentials = Credentials(case["Key"], case["Secret"], case["Session"] or None)
    SigV4QueryAuth(credentials, "elasticache", case["Region"], expires=900).add_auth(request)
    tokens.append(request.url.removeprefix("https://"))
json.dump(tokens, sys.stdout)
