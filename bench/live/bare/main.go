// Command bare is stream.yml written straight on the AMQP library, for the broker
// in DQ_AMQP_URL. It has dq-run's guarantees: a durable queue, persistent and
// numbered messages, confirms, and an acknowledgement only after the handling.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	queue    = "bare-stream"
	messages = 100_000
	window   = 1024
	prefetch = 256
)

type job struct {
	Kind string `json:"kind"`
	N    int64  `json:"n"`
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func open() *amqp.Channel { return must(must(amqp.Dial(os.Getenv("DQ_AMQP_URL"))).Channel()) }

func main() {
	in, out := open(), open()
	must(in.QueueDeclare(queue, true, false, false, false, nil))
	check(in.Qos(prefetch, 0, false))
	check(out.Confirm(false))
	deliveries := must(in.Consume(queue, "", false, true, false, false, nil))
	began := time.Now()
	go publish(out)
	for last := int64(0); last < messages; {
		d := <-deliveries
		var j job
		check(json.Unmarshal(d.Body, &j))
		last++
		if d.Headers["dq-seq"] != last || j.N != last {
			log.Fatalf("message %d came in place of %d", j.N, last)
		}
		if last%(prefetch/4) == 0 || last == messages {
			check(d.Ack(true))
		}
	}
	check(in.Close())
	fmt.Printf(`{"deliveries":%d,"seconds":%g}`+"\n", messages, time.Since(began).Seconds())
}

func publish(ch *amqp.Channel) {
	confirms := ch.NotifyPublish(make(chan amqp.Confirmation, window))
	for n := int64(1); n <= messages; n++ {
		if n > window && !(<-confirms).Ack {
			log.Fatal("the broker refused a message")
		}
		check(ch.Publish("", queue, true, false, amqp.Publishing{
			ContentType: "application/json", DeliveryMode: amqp.Persistent, Body: must(json.Marshal(job{"job", n})),
			Headers: amqp.Table{"dq-run": "bare", "dq-sender": "producer", "dq-seq": n},
		}))
	}
}
