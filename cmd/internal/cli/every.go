package cli

import "time"

// Every calls do in the background, once each period, until stop, which waits for a call that is under way.
func Every(period time.Duration, do func()) (stop func()) {
	done := make(chan struct{})
	go func() {
		for ticks := time.Tick(period); ; {
			select {
			case <-ticks:
				do()
			case <-done:
				return
			}
		}
	}()
	return func() { done <- struct{}{} }
}
