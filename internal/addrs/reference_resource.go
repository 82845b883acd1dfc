package addrs

// Resource returns the resource that a reference is to, or to an instance of.
func (r *Reference) Resource() (Resource, bool) {
	switch subject := r.Subject.(type) {
	case Resource:
		return subject, true
	case ResourceInstance:
		return subject.Resource, true
	}
	return Resource{}, false
}
