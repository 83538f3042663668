// Package stats turns streams of measurements into percentiles and confidence
// intervals, in memory that does not grow with the stream.
package stats

import (
	"iter"
	"math"
)

// A bucket is named by the leading bits of a float64: its exponent and nine bits
// of its fraction. The middle of one is within 2^-10 of everything in it.
const (
	pageBits = 9
	pageSize = 1 << pageBits
	keyShift = 52 - pageBits
	pages    = 256
	firstKey = (1023 - 96) << pageBits // 2^-96; anything less counts as zero
)

// Histogram gives percentiles to 0.1% for values from 1e-28 to 1e48. It takes
// 4 kB for each power of two that holds a value, where an HDR histogram would
// take its whole range at once and need a unit chosen beforehand.
// The zero value is ready to use.
type Histogram struct {
	pages    [pages]*[pageSize]int64
	n        int64
	min, max float64

	// Most counts are out of the processor's cache. Raising many in one loop lets it fetch them all at once.
	pending  [32]int32
	nPending int
}

// Add counts a value.
func (h *Histogram) Add(x float64) {
	h.pending[h.nPending] = int32(min(max(int64(math.Float64bits(x))>>keyShift-firstKey, 0), pages*pageSize-1))
	if h.nPending++; h.nPending == len(h.pending) {
		h.countPending()
	}
	if x < h.min || h.n == 0 {
		h.min = x
	}
	if x > h.max || h.n == 0 {
		h.max = x
	}
	h.n++
}

func (h *Histogram) countPending() {
	for _, key := range h.pending[:h.nPending] {
		page := &h.pages[key>>pageBits]
		if *page == nil {
			*page = new([pageSize]int64)
		}
		(*page)[key&(pageSize-1)]++
	}
	h.nPending = 0
}

// Merge counts the values of another histogram too.
func (h *Histogram) Merge(other *Histogram) {
	other.countPending()
	for i, page := range other.pages {
		if page != nil && h.pages[i] == nil {
			h.pages[i] = new([pageSize]int64)
		}
		for j := 0; page != nil && j < pageSize; j++ {
			h.pages[i][j] += page[j]
		}
	}
	switch {
	case h.n == 0:
		h.min, h.max = other.min, other.max
	case other.n > 0:
		h.min, h.max = min(h.min, other.min), max(h.max, other.max)
	}
	h.n += other.n
}

// Bin is a count of the values from From up to To.
type Bin struct {
	From, To float64
	Count    int64
}

// Bins yields the bins that hold values, lowest first, with perOctave of them to
// each power of two. perOctave is a power of two, up to 512.
func (h *Histogram) Bins(perOctave int) iter.Seq[Bin] {
	width := pageSize / perOctave
	return func(yield func(Bin) bool) {
		h.countPending()
		for p, page := range h.pages {
			for i := 0; page != nil && i < pageSize; i += width {
				bin := Bin{From: edge(p*pageSize + i), To: edge(p*pageSize + i + width)}
				for _, n := range page[i : i+width] {
					bin.Count += n
				}
				if bin.Count > 0 && !yield(bin) {
					return
				}
			}
		}
	}
}

func edge(key int) float64 {
	if key == 0 {
		return 0
	}
	return math.Float64frombits(uint64(key+firstKey) << keyShift)
}

// Quantile is the least value that the share q of all values do not exceed. It
// is NaN for an empty histogram.
func (h *Histogram) Quantile(q float64) float64 {
	rank := int64(math.Ceil(q * float64(h.n)))
	for bin := range h.Bins(pageSize) {
		if rank -= bin.Count; rank > 0 {
			continue
		}
		if bin.From == 0 {
			return h.min
		}
		return min(max((bin.From+bin.To)/2, h.min), h.max)
	}
	return math.NaN()
}
