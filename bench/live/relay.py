"""relay.yml on aio-pika: relay.py BALLS HOPS, with the broker in DQ_AMQP_URL.

Like dq-run it uses durable queues, persistent messages, confirms and a prefetch of 256.
"""

import asyncio
import json
import os
import sys
import time

import aio_pika


async def main(balls, hops):
    deliveries = 0
    done = asyncio.Event()
    async with await aio_pika.connect(os.environ["DQ_AMQP_URL"]) as connection:
        channel = await connection.channel()
        await channel.set_qos(prefetch_count=256)
        left, right = [await channel.declare_queue(name, durable=True) for name in ("pika-left", "pika-right")]

        async def send(queue, hop):
            body = json.dumps({"kind": "ball", "hop": hop}).encode()
            message = aio_pika.Message(body, delivery_mode=aio_pika.DeliveryMode.PERSISTENT)
            await channel.default_exchange.publish(message, queue.name)

        def relay_to(queue):
            async def relay(message):
                nonlocal deliveries
                hop = json.loads(message.body)["hop"]
                if hop < hops:
                    await send(queue, hop + 1)
                await message.ack()
                deliveries += 1
                if deliveries == 2 * balls * hops:
                    done.set()

            return relay

        began = time.perf_counter()
        await left.consume(relay_to(right))
        await right.consume(relay_to(left))
        await asyncio.gather(*(send(queue, 1) for queue in (left, right) for _ in range(balls)))
        await done.wait()
        print(json.dumps({"deliveries": deliveries, "seconds": time.perf_counter() - began}))


asyncio.run(main(*map(int, sys.argv[1:])))
