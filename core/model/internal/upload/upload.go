// Package upload lets a request's images out of memory as soon as they are sent, and not only once the model has answered.
package upload

import "context"

// Images are the images of one prompt. Their methods are for the goroutine that makes the call.
type Images interface {
	// Load puts their bytes into the prompt, unless they are there.
	Load(ctx context.Context) error
	// Unload takes the bytes out again, once they have been encoded. They count as in flight until sent is called.
	Unload() (sent func())
}

type key struct{}

// With returns a context for the call that sends the images.
func With(ctx context.Context, images Images) context.Context {
	return context.WithValue(ctx, key{}, images)
}

// From returns the images of a call, or nil.
func From(ctx context.Context) Images {
	images, _ := ctx.Value(key{}).(Images)
	return images
}
