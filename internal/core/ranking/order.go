package ranking

import "slices"

// Places lists 0 to n-1.
func Places[I int | uint32](n I) []I {
	places := make([]I, n)
	for i := range places {
		places[i] = I(i)
	}
	return places
}

// Order is Places, sorted by a comparison of the items that they stand for.
func Order[I int | uint32](n I, compare func(a, b I) int) []I {
	places := Places(n)
	slices.SortFunc(places, compare)
	return places
}

// StableOrder is Order with equal items in order of place.
func StableOrder(n int, compare func(a, b int) int) []int {
	places := Places(n)
	slices.SortStableFunc(places, compare)
	return places
}
