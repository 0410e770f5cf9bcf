package checkpoint

import (
	"sync"
	"time"

	"github.com/s3scan/s3scan/pipeline/internal/record"
)

// A mark is a header that may be saved once so many objects have arrived.
type mark struct {
	header
	after int64
	last  bool
}

// A saver writes marks on a goroutine of its own, so that the scan never waits for the disk. If
// it falls behind, it skips to the latest.
type saver struct {
	save     func(header) error
	receiver record.Receiver // nil if no mark need wait

	wake, stopping chan struct{}
	running        sync.WaitGroup

	mu      sync.Mutex
	waiting []mark
	ready   *mark
	err     error // the first failure, after which nothing is saved
}

func newSaver(save func(header) error, receiver record.Receiver) *saver {
	return &saver{save: save, receiver: receiver, wake: make(chan struct{}, 1), stopping: make(chan struct{})}
}

// start saves the first header, and then goes on in the background.
func (s *saver) start(first header) error {
	if err := s.save(first); err != nil {
		return err
	}
	s.running.Go(func() {
		idle := time.NewTicker(saveEvery) // objects also arrive while no more are given
		defer idle.Stop()
		for {
			select {
			case <-s.stopping:
				return
			case <-idle.C:
				s.look()
			case <-s.wake:
			}
			s.saveReady()
		}
	})
	return nil
}

func (s *saver) saveReady() {
	s.mu.Lock()
	m, failed := s.ready, s.err != nil
	s.ready = nil
	s.mu.Unlock()
	if m == nil || failed {
		return
	}
	err := s.save(m.header)
	s.mu.Lock()
	s.err = err
	s.mu.Unlock()
}

// maxWaiting bounds the marks held for a consumer that is late with its acknowledgements.
const maxWaiting = 64

// offer queues a mark, and returns the error of any save so far.
func (s *saver) offer(m mark) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting[:min(len(s.waiting), maxWaiting-1)], m)
	s.advance()
	return s.err
}

// look makes ready the latest mark whose objects have arrived.
func (s *saver) look() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.advance()
}

// advance needs s.mu.
func (s *saver) advance() {
	for len(s.waiting) > 0 && (s.receiver == nil || s.waiting[0].after <= s.receiver.Arrived()) {
		m := s.waiting[0]
		s.waiting[0] = mark{}
		s.ready, s.waiting = &m, s.waiting[1:]
		if m.last { // it waits for the ticker: most often Commit comes first, and then the write is spared
			continue
		}
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

// stop ends the goroutine. With finish, it also saves the latest mark that is ready.
func (s *saver) stop(finish bool) error {
	close(s.stopping)
	s.running.Wait()
	if finish {
		s.look()
		s.saveReady()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}
