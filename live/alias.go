package live

import "dq/live/replay"

// A PartError is what is wrong with one of the files given to [Replay].
type PartError = replay.PartError
