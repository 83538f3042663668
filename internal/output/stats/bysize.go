package stats

import "math"

// BySize keeps the mean of a value in classes of size, two to each power of two. The zero value is ready to use.
type BySize struct{ classes [sizeClasses]cell }

// The classes reach from 2^-64 to 2^64. Sizes beyond count in the first or the last.
const sizeClasses, firstClass, classShift = 256, 2 * (1023 - 64), 51

// SizeClass sums up the values whose sizes were from From up to To.
type SizeClass struct {
	From, To float64
	Count    int64
	Mean     float64
}

// Add counts a value of a size that is not negative.
func (b *BySize) Add(size, x float64) {
	c := &b.classes[min(max(int64(math.Float64bits(size))>>classShift-firstClass, 0), sizeClasses-1)]
	c.count, c.sum = c.count+1, c.sum+x
}

// Classes lists those that hold values, smallest first.
func (b *BySize) Classes() (list []SizeClass) {
	edge := func(i int) float64 { return math.Float64frombits(uint64(i+firstClass) << classShift) }
	for i, c := range &b.classes {
		if mean := c.sum / float64(c.count); c.count > 0 && !math.IsInf(mean, 0) {
			list = append(list, SizeClass{edge(i), edge(i + 1), c.count, mean})
		}
	}
	return list
}
