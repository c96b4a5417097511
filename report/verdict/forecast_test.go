package verdict

import (
	"slices"
	"testing"
)

// The layers are those of whole searches, by their arguments to dq-check.
func TestAForecastFromAFewStatesIsWithinTenTimes(t *testing.T) {
	for search, layers := range map[string][]int64{
		"3 --reduce=false":                    {1, 3, 10, 33, 81, 218, 493, 1014, 2054, 3960, 7230, 12551, 20568, 31368, 45963, 63482, 85800, 110860, 135919, 159971, 173856, 171147, 160579, 168226, 195153, 212443, 163485, 46548},
		"3":                                   {1, 3, 10, 33, 81, 218, 493, 1014, 2051, 2967, 4506, 7143, 11088, 15750, 22347, 30668, 41537, 53380, 58377, 60887, 61884, 57839, 42623, 28626, 24589, 17575, 6144, 233},
		"-p ricart-agrawala 4 --reduce=false": {1, 4, 18, 76, 263, 874, 2636, 7308, 18616, 42924, 87735, 156600, 242459, 324482, 375308, 374681, 324367, 244978, 165510, 103415, 63185, 38454, 23410, 13916, 8331, 4931, 2845, 1582, 858, 496, 225, 75, 75},
		"-p central 8 --reduce=false":         {1, 8, 36, 126, 385, 1071, 2681, 6210, 13056, 26006, 46760, 80136, 120155, 171745, 205506, 234605, 218533, 194271, 166075, 129955, 99015, 67515, 47390, 32970, 18760, 11921, 7833, 3906, 2226, 1365, 595, 308, 189, 70, 21, 15, 8, 1},
		"-p raymond 6 --requests 2 --reduce=false":             {1, 6, 21, 61, 151, 329, 643, 1153, 1903, 2966, 4434, 6403, 8984, 12125, 15769, 19711, 23939, 28456, 33611, 39465, 46290, 53800, 61854, 70107, 78374, 86127, 93003, 98200, 101284, 101824, 99930, 95686, 89138, 80820, 70811, 60002, 48721, 37862, 27707, 19044, 11880, 6766, 3309, 1370, 457, 95, 8},
		"-p maekawa 4 --requests 2,1,1,1 --reduce=false":       {1, 4, 14, 48, 134, 353, 837, 1814, 3544, 6233, 9883, 14319, 19517, 25848, 34172, 45257, 58968, 73982, 88165, 99786, 108456, 114508, 118335, 119579, 117093, 109705, 96764, 79755, 62125, 46771, 34485, 24265, 15632, 9381, 5630, 3472, 1925, 809, 393, 281, 128, 40, 12, 3},
		"-p suzuki-kasami 4 --requests 2,2,1,1 --reduce=false": {1, 4, 16, 50, 140, 353, 798, 1616, 2984, 5094, 8160, 12430, 18078, 25130, 33449, 42839, 53211, 64384, 75893, 86933, 96137, 101887, 102837, 98375, 89048, 76163, 61327, 46205, 32144, 20340, 11678, 6083, 2776, 1027, 280, 49, 4},
		"3 --crash 1 --check mutual-exclusion":                 {1, 6, 19, 62, 176, 444, 1099, 2349, 4715, 9195, 16896, 29320, 48101, 73222, 104157, 138970, 174359, 209934, 239411, 264014, 272477, 236878, 168905, 121704, 106470, 83040, 36568, 5704, 111},
	} {
		var whole, seen int64
		for _, size := range layers {
			whole += size
		}
		for depth, size := range layers {
			seen += size
			if seen < whole/30 {
				continue
			}
			f := NewForecast(layers[:depth+1])
			if ratio := f.States(-1) / float64(whole); f.Endless || ratio < 0.1 || ratio > 10 {
				t.Errorf("%s: at depth %d the forecast is %.2g times the truth", search, depth, ratio)
			}
			if got := f.Depth(float64(seen)); got < depth || f.States(got) > float64(seen)+1 {
				t.Errorf("%s: %d states reach depth %d, not %d", search, seen, depth, got)
			}
		}
	}
}

func TestAForecastSeesNoEndToSteadyGrowth(t *testing.T) {
	for _, layers := range [][]int64{slices.Repeat([]int64{1}, 500), {1, 2, 4, 8, 16, 32, 64}, {1, 1, 2, 6, 24, 120, 720}} {
		if f := NewForecast(layers); !f.Endless || f.Size(-1) != "the graph shows no sign of an end" {
			t.Errorf("%v: %s", layers, f.Size(-1))
		}
	}
	if f := NewForecast([]int64{1, 10, 100, 1e3, 1e4, 1e5}); f.Size(9) != "the graph looks to have very roughly 10^9 states" {
		t.Errorf("to depth 9, %s", f.Size(9))
	}
	if NewForecast([]int64{1, 10}) != nil {
		t.Error("two layers give a forecast")
	}
}
