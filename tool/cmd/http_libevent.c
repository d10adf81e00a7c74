// SPDX-License-Identifier: GPL-2.0-only
/*
 * The unprivileged half of the server. libevent speaks HTTP, but bounds neither
 * the number of connections nor the life of one that drips, so each is given a
 * seat here, which holds a reference to it and can end it.
 */
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <zlib.h>

#include "cmd/serve.h"
#include "source/source.h"

#define SEATS 64
#define CONNECTION_SECONDS 10 /* Prometheus's own timeout for a scrape */
#define REQUEST_BYTES 8192
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define GZIP_MEMORY_LEVEL 8

struct seat {
	struct bufferevent *connection; /* NULL if it is free */
	struct event *deadline;
	uint64_t since_ns;
	bool knows_peer;
	struct in6_addr peer;
};

struct server {
	int reader;
	/* Replies share these, so slow clients cost no copies. */
	struct evbuffer *plain, *gzipped;
	uint64_t fresh_until_ns;
	struct seat seats[SEATS];
};

/* Does nothing more to a connection that libevent has finished with. */
static void vacate(struct seat *seat)
{
	if (!seat->connection)
		return;
	evtimer_del(seat->deadline);
	bufferevent_trigger_event(seat->connection,
				  BEV_EVENT_READING | BEV_EVENT_TIMEOUT, 0);
	bufferevent_decref(seat->connection);
	seat->connection = NULL;
}

static void on_deadline(evutil_socket_t fd, short events, void *seat)
{
	(void)fd;
	(void)events;
	vacate(seat);
}

static bool is_finished(const struct seat *seat)
{
	bufferevent_event_cb on_event = NULL;

	if (seat->connection)
		bufferevent_getcb(seat->connection, NULL, NULL, &on_event,
				  NULL);
	return !on_event;
}

/* A seat is given out before its connection has a socket. */
static void learn_peer(struct seat *seat)
{
	union {
		struct sockaddr any;
		struct sockaddr_in four;
		struct sockaddr_in6 six;
	} address = { .six = { 0 } };
	socklen_t size = sizeof(address);

	if (seat->knows_peer)
		return;
	getpeername(bufferevent_getfd(seat->connection), &address.any, &size);
	if (address.any.sa_family == AF_INET)
		address.six.sin6_addr.s6_addr32[3] =
			address.four.sin_addr.s_addr;
	seat->peer = address.six.sin6_addr;
	seat->knows_peer = true;
}

/*
 * To refuse newcomers would let idle clients shut Prometheus out. So the oldest
 * connection of the host that has the most gives way.
 */
static struct seat *choose_victim(struct seat *seats)
{
	struct seat *victim = seats;
	int most = 0;

	for (int i = 0; i < SEATS; i++)
		learn_peer(&seats[i]);
	for (int i = 0; i < SEATS; i++) {
		int held = 0;

		for (int j = 0; j < SEATS; j++)
			held += IN6_ARE_ADDR_EQUAL(&seats[i].peer,
						   &seats[j].peer);
		if (held > most ||
		    (held == most && seats[i].since_ns < victim->since_ns)) {
			most = held;
			victim = &seats[i];
		}
	}
	return victim;
}

static struct bufferevent *on_connection(struct event_base *base, void *context)
{
	static const struct timeval life = { CONNECTION_SECONDS, 0 };
	struct seat *seats = ((struct server *)context)->seats, *seat = NULL;

	for (int i = 0; i < SEATS; i++) {
		if (is_finished(&seats[i])) {
			vacate(&seats[i]);
			seat = &seats[i];
		}
	}
	if (!seat)
		seat = choose_victim(seats);
	vacate(seat);

	seat->connection = need_memory(
		bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE));
	seat->since_ns = monotonic_ns();
	seat->knows_peer = false;
	bufferevent_incref(seat->connection);
	/* libevent reads on while it replies, and within a chunk's length. */
	bufferevent_setwatermark(seat->connection, EV_READ, 0,
				 2 * (size_t)REQUEST_BYTES);
	evtimer_add(seat->deadline, &life);
	return seat->connection;
}

/* The reader's leaving is our signal to stop. */
static void receive(int reader, void *bytes, size_t size)
{
	while (size) {
		const ssize_t got = read(reader, bytes, size);

		if (got <= 0)
			_exit(EXIT_DONE);
		bytes = (char *)bytes + got;
		size -= (size_t)got;
	}
}

static void free_bytes(const void *bytes, size_t size, void *context)
{
	(void)size;
	(void)context;
	free((void *)bytes);
}

/* Makes @buffer hold @bytes, which go when the last reply has sent them. */
static void hold(struct evbuffer **buffer, void *bytes, size_t size)
{
	if (*buffer)
		evbuffer_free(*buffer);
	*buffer = need_memory(evbuffer_new());
	if (evbuffer_add_reference(*buffer, bytes, size, free_bytes, NULL))
		need_memory(NULL);
}

static void hold_gzipped(struct evbuffer **buffer, void *text, size_t size)
{
	z_stream zip = { .next_in = text, .avail_in = (uInt)size };
	void *bytes;

	if (deflateInit2(&zip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS,
			 GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		need_memory(NULL);
	zip.avail_out = (uInt)deflateBound(&zip, size);
	zip.next_out = bytes = need_memory(malloc(zip.avail_out));
	deflate(&zip, Z_FINISH);
	hold(buffer, bytes, zip.total_out);
	deflateEnd(&zip);
}

static void refresh(struct server *server)
{
	size_t size;
	void *text;

	if (monotonic_ns() < server->fresh_until_ns)
		return;
	if (write(server->reader, "", 1) != 1)
		_exit(EXIT_DONE);
	receive(server->reader, &size, sizeof(size));
	text = need_memory(malloc(size));
	receive(server->reader, text, size);
	hold_gzipped(&server->gzipped, text, size);
	hold(&server->plain, text, size);
	server->fresh_until_ns = monotonic_ns() + SERVE_CACHE_NS;
}

static bool accepts_gzip(struct evhttp_request *request)
{
	const char *list = evhttp_find_header(
		evhttp_request_get_input_headers(request), "Accept-Encoding");

	/* Weights could forbid it, and plain text is always right. */
	return list && strstr(list, "gzip") && !strchr(list, ';');
}

static void on_request(struct evhttp_request *request, void *context)
{
	const struct evhttp_uri *uri = evhttp_request_get_evhttp_uri(request);
	const char *path = uri ? evhttp_uri_get_path(uri) : NULL;
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);
	struct evbuffer *body = evhttp_request_get_output_buffer(request);
	const bool found = path && !strcmp(path, "/metrics");
	const bool wants_body = evhttp_request_get_command(request) !=
				EVHTTP_REQ_HEAD;
	struct server *server = context;

	/* A connection's time would run out between two scrapes. */
	evhttp_remove_header(evhttp_request_get_input_headers(request),
			     "Connection");
	evhttp_add_header(headers, "Connection", "close");
	evhttp_add_header(headers, "Content-Type",
			  found ? "text/plain; version=0.0.4; charset=utf-8" :
				  "text/plain");
	if (wants_body && !found) {
		evbuffer_add_printf(body,
				    "satacct's metrics are at /metrics\n");
	} else if (wants_body) {
		const bool gzip = accepts_gzip(request);

		refresh(server);
		if (gzip)
			evhttp_add_header(headers, "Content-Encoding", "gzip");
		if (evbuffer_add_buffer_reference(body, gzip ? server->gzipped :
							       server->plain))
			need_memory(NULL);
	}
	evhttp_send_reply(request, found ? HTTP_OK : HTTP_NOTFOUND, NULL, NULL);
}

static void on_reader_gone(evutil_socket_t fd, short events, void *base)
{
	(void)fd;
	(void)events;
	event_base_loopbreak(base);
}

/* Clients must not be able to fill the log. */
static void log_failures(int severity, const char *message)
{
	if (severity >= EVENT_LOG_ERR)
		notice("%s", message);
}

void serve_http(const struct listeners *listeners, int reader)
{
	static struct server server;
	struct event_base *base = need_memory(event_base_new());
	struct evhttp *http = need_memory(evhttp_new(base));

	server.reader = reader;
	event_set_log_callback(log_failures);
	for (int i = 0; i < SEATS; i++)
		server.seats[i].deadline = need_memory(
			evtimer_new(base, on_deadline, &server.seats[i]));
	evhttp_set_allowed_methods(http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(http, REQUEST_BYTES);
	evhttp_set_max_body_size(http, 0);
	evhttp_set_bevcb(http, on_connection, &server);
	evhttp_set_gencb(http, on_request, &server);
	vec_for_each(listener, listeners)
		need_memory(evhttp_accept_socket_with_handle(http, *listener));
	if (event_base_once(base, reader, EV_READ, on_reader_gone, base,
			    NULL) ||
	    event_base_dispatch(base) < 0)
		die(EXIT_FAILED, "cannot wait for clients");
}
