package server

import "github.com/gridrig/gridrig/internal/core/dispatch"

// consult asks a streamed policy, if q is not nil, without the lock. It ends the stream of a policy that has been replaced.
func (m *Manager) consult(q *dispatch.Consult) {
	if !m.Core.Streams() {
		if m.consulted != nil {
			m.consulted.End()
			m.consulted = nil
		}
		return
	}
	if q == nil {
		return
	}
	stream := m.external.Stream(m.Node.Name, q)
	m.consulted = stream
	go func() {
		answer, err := stream.Consult(q)
		m.Lock()
		defer m.Unlock()
		if !m.closed {
			m.Core.Consulted(m.Clock.Now(), q, answer, err)
			m.Flush()
		}
	}()
}
