"""Stands in for the node pong of pingpong.yml, with nothing but pika.

Run the other nodes with: dq-run examples/pingpong.yml --run demo --node ping,umpire
"""

import json
import os

import pika

STROKES = 4

connection = pika.BlockingConnection(pika.URLParameters(os.environ["DQ_AMQP_URL"]))
channel = connection.channel()
channel.confirm_delivery()
for queue in ("to_ping", "to_pong"):
    channel.queue_declare(queue, durable=True)

for method, properties, body in channel.consume("to_pong"):
    stroke = json.loads(body)["stroke"]
    print("got stroke", stroke, "from", properties.headers["dq-sender"])
    if stroke < STROKES:
        channel.basic_publish("", "to_ping", json.dumps({"kind": "ball", "stroke": stroke + 1}))
    channel.basic_ack(method.delivery_tag)
    if stroke + 1 >= STROKES:
        break
connection.close()
