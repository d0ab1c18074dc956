package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"github.com/spool-bot/spool/channels"
	"github.com/spool-bot/spool/config"
	"github.com/spool-bot/spool/internal/cache"
)

const (
	apiVersion = "10"
	apiRoot    = "/api/v" + apiVersion
	// maxResponse bounds a response or a gateway frame. The largest real ones, a big server's, have a few MiB.
	maxResponse = 64 << 20
	// maxBucketWait is the longest that a call waits for its rate limit to refill before it fails instead.
	maxBucketWait = 5 * time.Second
)

func newSession(token config.Secret, pool http.RoundTripper) *discordgo.Session {
	return &discordgo.Session{
		Token:     "Bot " + token.Reveal(),
		UserAgent: "DiscordBot (https://github.com/spool-bot/spool, 1)",
		Client:    &http.Client{Transport: &transport{next: pool, empty: cache.New[string, time.Time](1000, 0)}},
		LogLevel:  -1,
	}
}

// path joins escaped segments.
func path(segments ...string) string {
	var b strings.Builder
	for _, s := range segments {
		b.WriteString("/" + url.PathEscape(s))
	}
	return b.String()
}

func (c *Client) get(ctx context.Context, path string, result any) error {
	return c.call(ctx, http.MethodGet, path, nil, result)
}

// call makes one request. Payload and result may be nil.
func (c *Client) call(ctx context.Context, method, path string, payload, result any, files ...*discordgo.File) error {
	var body []byte
	var err error
	contentType, limit := "application/json", channels.CallTimeout
	if len(files) > 0 {
		limit = channels.TransferTimeout
		contentType, body, err = discordgo.MultipartBodyWithJSON(payload, files)
	} else if payload != nil {
		body, err = json.Marshal(payload)
	}
	if err != nil {
		return refusal("encode the request: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// The library's buckets sleep through a cancelled context and are never
	// freed, so each call gets a new one, and transport keeps the limits.
	bucket := discordgo.NewRatelimiter().LockBucket("")
	response, err := c.rest.RequestWithLockedBucket(method, c.cfg.APIURL+apiRoot+path, contentType, body, bucket, 0, discordgo.WithContext(ctx))
	if classified, ok := errors.AsType[*channels.Error](err); ok {
		return classified
	}
	if err != nil {
		return channels.Transport(err)
	}
	if result == nil {
		return nil
	}
	if err := json.Unmarshal(response, result); err != nil {
		return &channels.Error{Class: channels.Unknown, Err: fmt.Errorf("decode the response: %w", err)}
	}
	return nil
}

// transport keeps to the rate limits that responses announce, and turns every
// failed response into an error before discordgo sees it. The library would
// resend a POST after a 502, and drop the scope of a 429.
type transport struct {
	next  http.RoundTripper
	empty *cache.Cache[string, time.Time] // when each used-up bucket refills
}

func (t *transport) RoundTrip(r *http.Request) (*http.Response, error) {
	bucket := bucketOf(r)
	if err := t.await(r.Context(), bucket); err != nil {
		if r.Body != nil {
			_ = r.Body.Close()
		}
		return nil, err
	}
	response, err := t.next.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	if response.Header.Get("X-RateLimit-Remaining") == "0" {
		t.empty.Put(bucket, time.Now().Add(headerSeconds(response, "X-RateLimit-Reset-After")))
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponse)
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	return nil, classify(response)
}

func (t *transport) await(ctx context.Context, bucket string) error {
	refill, ok := t.empty.Get(bucket)
	if !ok {
		return nil
	}
	if wait := time.Until(refill); wait > maxBucketWait {
		return &channels.Error{Class: channels.Unsent, Wait: wait, Err: errors.New("rate limited")}
	}
	select {
	case <-time.After(time.Until(refill)):
		return nil
	case <-ctx.Done():
		return &channels.Error{Class: channels.Unsent, Err: ctx.Err()}
	}
}

// bucketOf names a request's rate limit: its route, with only the first id kept.
func bucketOf(r *http.Request) string {
	segments := strings.Split(r.URL.Path, "/")
	first := true
	for i, s := range segments {
		if isID(s) {
			if !first {
				segments[i] = ""
			}
			first = false
		}
	}
	return r.Method + strings.Join(segments, "/")
}

func headerSeconds(r *http.Response, name string) time.Duration {
	n, _ := strconv.ParseFloat(r.Header.Get(name), 64)
	return seconds(n)
}

func seconds(n float64) time.Duration {
	return time.Duration(min(max(n, 0), 24*60*60) * float64(time.Second))
}
