package pace

import (
	"context"
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestWhenIsNeverEarly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		clock := NewClock(rapid.Float64Range(0.01, 1e6).Draw(t, "speedup"))
		model := rapid.Float64Range(0, 1e4).Draw(t, "real seconds") * clock.Speedup()
		if got := clock.At(clock.When(model)); got < model || got > model+clock.Model(time.Microsecond) {
			t.Fatalf("at When(%v) the clock reads %v", model, got)
		}
	})
}

func TestNeverIsFarOff(t *testing.T) {
	clock := NewClock(1)
	if wait := time.Until(clock.When(math.Inf(1))); wait < 50*365*24*time.Hour {
		t.Fatalf("+Inf comes in %v", wait)
	}
}

func TestSleeperNeverWakesEarlyAndStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	sleeper, err := NewSleeper(ctx)
	if err != nil {
		t.Fatal(err)
	}
	for i := range 20 {
		at := time.Now().Add(time.Duration(i-2) * 50 * time.Microsecond)
		if !sleeper.Until(at) || time.Now().Before(at) {
			t.Fatalf("sleep %d ended early", i)
		}
	}
	go cancel()
	if sleeper.Until(time.Now().Add(time.Hour)) {
		t.Fatal("an hour is said to have passed")
	}
}

func TestAClosedAlarmMayBeSet(t *testing.T) {
	alarm, err := NewAlarm()
	if err != nil {
		t.Fatal(err)
	}
	alarm.Close()
	if alarm.Set(time.Now().Add(time.Hour)); alarm.Wait() {
		t.Fatal("it rang")
	}
}

func TestAnAlarmNeverRingsEarly(t *testing.T) {
	alarm, err := NewAlarm()
	if err != nil {
		t.Fatal(err)
	}
	defer alarm.Close()
	for i := range 100 {
		at := time.Now().Add(time.Duration(i-2) * 3 * time.Microsecond)
		if alarm.Set(at); !alarm.Wait() || time.Now().Before(at) {
			t.Fatalf("alarm %d rang early", i)
		}
	}
}
