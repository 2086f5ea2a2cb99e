BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE applied_events (
	id VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "applied_events" VALUES('look-1798783083426071436',1799474284.0);
CREATE TABLE counters (
	name VARCHAR NOT NULL, 
	value INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE cursors (
	name VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "cursors" VALUES('named-example/project',0.0);
INSERT INTO "cursors" VALUES('swept-1000',1799474284.0);
INSERT INTO "cursors" VALUES('labelled-1000-1',1798783082.0);
CREATE TABLE held_events (
	"key" VARCHAR NOT NULL, 
	place INTEGER NOT NULL, 
	envelope JSON NOT NULL, 
	tries INTEGER NOT NULL, 
	retry_at DOUBLE NOT NULL, 
	PRIMARY KEY ("key", place)
);
CREATE TABLE journal (
	seq INTEGER NOT NULL, 
	loop_id VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	what VARCHAR NOT NULL, 
	round INTEGER NOT NULL, 
	data JSON NOT NULL, 
	PRIMARY KEY (seq)
);
CREATE TABLE links (
	loop_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	value JSON, 
	digest VARCHAR, 
	PRIMARY KEY (loop_id, name)
);
CREATE TABLE loops (
	id VARCHAR NOT NULL, 
	"key" VARCHAR NOT NULL, 
	generation INTEGER NOT NULL, 
	repo_id BIGINT NOT NULL, 
	revision INTEGER NOT NULL, 
	live BOOLEAN NOT NULL, 
	updated_at DOUBLE NOT NULL, 
	state JSON NOT NULL, installation BIGINT DEFAULT '0' NOT NULL, cut_off BOOLEAN DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE orders (
	id VARCHAR NOT NULL, 
	loop_id VARCHAR NOT NULL, 
	body JSON NOT NULL, 
	open BOOLEAN NOT NULL, 
	run_id BIGINT, 
	run_attempt INTEGER, 
	run_url VARCHAR, 
	result JSON, 
	instruction JSON, 
	bundle BLOB, 
	PRIMARY KEY (id)
);
CREATE TABLE outbox (
	seq INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	loop_id VARCHAR, 
	mark VARCHAR NOT NULL, 
	effect JSON NOT NULL, 
	attempted BOOLEAN NOT NULL, 
	tries INTEGER NOT NULL, 
	retry_at DOUBLE NOT NULL, 
	PRIMARY KEY (seq)
);
CREATE TABLE owners (
	repo_id BIGINT NOT NULL, 
	name VARCHAR NOT NULL, 
	loop_id VARCHAR NOT NULL, 
	PRIMARY KEY (repo_id, name)
);
CREATE TABLE paces (
	installation BIGINT NOT NULL, 
	write_at DOUBLE NOT NULL, 
	create_at DOUBLE NOT NULL, 
	PRIMARY KEY (installation)
);
CREATE TABLE places (
	loop_id VARCHAR NOT NULL, 
	repo_id BIGINT NOT NULL, 
	seat INTEGER, 
	since DOUBLE NOT NULL, 
	PRIMARY KEY (loop_id), 
	CONSTRAINT one_loop_to_a_seat UNIQUE (repo_id, seat)
);
CREATE TABLE repository_notes (
	repo_id BIGINT NOT NULL, 
	name VARCHAR NOT NULL, 
	value JSON NOT NULL, 
	PRIMARY KEY (repo_id, name)
);
INSERT INTO "repository_notes" VALUES(1000,'heads','{"2":"a43ccd7eb6d6e18891770e83"}');
INSERT INTO "repository_notes" VALUES(1000,'bases','{"default":"main","tips":{"699b0520e8dfbefe4ab7823d":"d6804e61123b7c4f63199a688cdd2bf0c8f602ee"}}');
CREATE TABLE timers (
	name VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	stamp BIGINT NOT NULL, 
	every DOUBLE, 
	message JSON NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "timers" VALUES('prune:prune',1799560684.0,1798783080447365565,86400.0,'{"key":"prune","loop_id":null,"errand":"prune","repo":null,"installation":null,"all_again":false,"tries":0}');
CREATE TABLE unhandled_messages (
	seq INTEGER NOT NULL, 
	"key" VARCHAR NOT NULL, 
	message JSON NOT NULL, 
	PRIMARY KEY (seq)
);
CREATE TABLE used_tokens (
	id VARCHAR NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX ix_loops_live ON loops (live);
CREATE INDEX ix_loops_key ON loops ("key");
CREATE INDEX ix_applied_events_at ON applied_events (at);
CREATE INDEX ix_orders_loop_id ON orders (loop_id);
CREATE INDEX ix_journal_loop_id ON journal (loop_id);
CREATE INDEX ix_outbox_key ON outbox ("key");
CREATE INDEX ix_timers_at ON timers (at);
CREATE INDEX ix_used_tokens_expires_at ON used_tokens (expires_at);
CREATE INDEX ix_loops_newest ON loops (repo_id, updated_at);
COMMIT;
