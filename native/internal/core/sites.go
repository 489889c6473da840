package core

// maxSites bounds the addresses that are remembered.
const maxSites = 1 << 16

// Sites remembers what has been learnt of addresses in code, of which threads share few. The zero value is empty.
type Sites[T any] struct{ known map[Address]*T }

// At returns what is known of an address, and calls learn if nothing is.
func (s *Sites[T]) At(at Address, learn func(Address) *T) *T {
	site := s.known[at]
	if site == nil {
		site = learn(at)
		if s.known == nil || len(s.known) == maxSites {
			s.known = map[Address]*T{}
		}
		s.known[at] = site
	}
	return site
}
