package hints

// Keys returns the hints that the file has for a bucket.
func (f *File) Keys(bucket string) []string { return f.step.hints.Keys()[bucket] }
