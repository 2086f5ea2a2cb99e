BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE application_versions (
    version_id TEXT NOT NULL PRIMARY KEY,
    version_name TEXT NOT NULL UNIQUE,
    version_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL);
INSERT INTO "application_versions" VALUES('5638767a-55a5-4bdb-91d6-ff1de4006832','1',1798783075000,1798783075000,'humanize-bot');
CREATE TABLE applied_events (
	id VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "applied_events" VALUES('2fbee9c7-f073-4f2f-8a5f-e77b4d5aba82',1798783077.0);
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
INSERT INTO "cursors" VALUES('first-sweep',1798782475.0);
INSERT INTO "cursors" VALUES('labelled-1000-1',1798783077.0);
CREATE TABLE dbos_migrations (version INTEGER NOT NULL PRIMARY KEY);
INSERT INTO "dbos_migrations" VALUES(142);
CREATE TABLE "durable_object_state" (
    "application_name" TEXT NOT NULL,
    "object_name" TEXT NOT NULL,
    "object_id" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "value" TEXT NOT NULL,
    "serialization" TEXT,
    "updated_at" INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY ("application_name", "object_name", "object_id", "key")
);
CREATE TABLE "external_objects" (
    "object_key" TEXT NOT NULL,
    "store_id" TEXT NOT NULL,
    "workflow_uuid" TEXT NOT NULL,
    "created_at" INTEGER NOT NULL,
    PRIMARY KEY ("store_id", "object_key")
);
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
INSERT INTO "journal" VALUES(1,'1000-1-1',1798783077.0,'start',0,'{"by":"maintainer"}');
INSERT INTO "journal" VALUES(2,'1000-1-1',1798783077.0,'plan_shown',0,'{"digest":"89ef494fac4f0a36e8966e2951092b2f71ad33fbc8c9c2dc22a40418bbdc5433","amendment":false}');
CREATE TABLE links (
	loop_id VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	value JSON, 
	digest VARCHAR, 
	PRIMARY KEY (loop_id, name)
);
INSERT INTO "links" VALUES('1000-1-1','status','{"id":1008,"node_id":"IC_1008","html_url":"http://github.invalid/example/project/issues/1#issuecomment-1008"}','865ea46af81a7b91682fc2c8f4d900b29da2cc1d76173b2a21074b8708884d75');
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
INSERT INTO "loops" VALUES('1000-1-1','1000-1',1,1000,1,1,1798783077.0,'{"version":3,"repo":{"id":1000,"name":"example/project","installation":1},"number":1,"source":{"kind":"issue"},"generation":1,"started_by":"maintainer","started_at":1798783077.0,"status":{"phase":"approval","halt":null,"halts":0},"paused_by":null,"obstacle":null,"checks_only_advise":false,"signs":false,"linear":false,"rehearsal":false,"slot":null,"released":null,"dismissed_at":null,"restored_at":null,"cut_off":false,"gone":[],"config":{"builder":{"agent":"command","model":"","small_model":"","effort":"high","vendor":"builder","run":["scripted-agent"],"price":null,"api":"auto","role_key":false},"reviewer":{"agent":"command","model":"","small_model":"","effort":"high","vendor":"reviewer","run":["scripted-agent"],"price":null,"api":"auto","role_key":false},"allow_same_vendor":false,"agent_teams":false,"mcp_servers":{},"setup":[],"verify":["test ! -e broken"],"test_old_code":true,"metric":null,"attempts":1,"feedback":[],"runner":{"builder":"","reviewer":""},"env":[],"network":[],"transcript":"auto","protected":[],"knowledge":[],"require_lesson":false,"quick":false,"postmortem_analysis":false,"postmortem_repo":"","approvers":[],"max_loops":5,"planning_rounds":3,"max_rounds":42,"max_review_rounds":5,"full_review_round":5,"block_at":"P2","budget_usd":100.0,"max_tokens":50000000,"commits":{"message_pattern":"","message_template":"chore: {subject}","title_pattern":"","title_template":"feat: {subject}","author":"","sign_off":false,"sign":false,"history_checks":"\\bdco\\b|sign(ed)?.?off|commit.?(lint|message|msg)|conventional.?commit|gitlint","check_rulesets":true},"ci_wait_minutes":60,"ci_rerun":true,"ci_ignore":[],"ci_for_people":["cla","cla *","cla-*","cla/*","*/cla","claassistant","*/cla-*","easycla","*licen?e agreement*","hold","hold-*","*/hold","*/hold-*","*-approval"],"trusted_workflows":[],"max_file_lines":2000,"turn_minutes":90.0,"verify_minutes":30.0,"profile":"","profiles":{}},"options":{"skip_quiz":false,"builder_answers":false,"privacy":false,"base_branch":null,"overrides":{}},"planning":{"work":null,"unwritten":null,"written":null,"idea":null,"heard":[],"outcomes":{},"own_edit":null,"checked":null,"objection":null,"quiz":null,"analyses":{},"asking":{},"proven":"","refused_small_model":""},"proposed":{"title":"Add a calculator","text":"# Add a calculator\n\n## Goal Description\n\nAdd `calc.py`.\n\n## Acceptance Criteria\n\n- AC-1: It adds two numbers.\n- AC-2: It refuses text.\n","digest":"89ef494fac4f0a36e8966e2951092b2f71ad33fbc8c9c2dc22a40418bbdc5433","plan":{"criteria":[{"id":"AC-1","text":"It adds two numbers.","line":9,"optional":false},{"id":"AC-2","text":"It refuses text.","line":10,"optional":false}],"parts":[],"decisions":[],"tasks":[],"problems":[],"warnings":[],"verbatim":false,"attempted":true},"shown_at":1798783077.0,"file":null,"approved_by":null},"approved":null,"renamed":"","replaced_text":null,"series":null,"part":null,"trusted":{"branch":"main","sha":"b89f58c4541836fdd33046990b8c0e58caf10b7a"},"base":{"branch":"","sha":"","tip":""},"tip":{"sha":"","pushed":false,"tree":null,"merge_base":null,"patch_id":null},"pull":null,"merged":false,"merged_as":"","brought":"","assessment":null,"review":{"verified":null,"verified_by":"","first":null,"clearance":null,"but_for_criteria":null,"carries":[]},"simplification":{"begun":false,"outcome":null,"halt":null,"lines":{}},"merging":{"due":"","conflict":null,"tried":null,"asks":0},"ci":null,"retry":null,"turns":{},"runs":{},"orders":0,"opening_review":"","rounds":[],"race":null,"rejection":null,"proposal":null,"pushes":[],"unattributed":null,"flagged":[],"diff_notes":{"weakened_tests":[],"said_generated":[],"totals":{}},"refusal":null,"criteria":{},"deferred":{},"findings":[],"questions":[],"said":[],"guidance":[],"turned_down":[],"progress":{"best":{},"fewest_blockers":null,"idle":0,"stalls":0,"trees":[]},"oracles":{"head":"","baseline":{},"before":{},"failing":[],"short":false,"feedback":[],"metric":null,"readings":[],"losers":[],"gained_in":null,"footing":null,"undo":null,"waiver":null},"network":{"entries":[],"halted_for":[]},"evidence":{"replays":{},"ran_on":null,"verify_seconds":0.0,"sent_back":{}},"postmortem":{"halt":0,"analyses":0,"of_halt":0,"pressure":null,"summary":"","suggestions":[]},"costs":{}}',1,0);
CREATE TABLE notifications (
    message_uuid TEXT NOT NULL DEFAULT (hex(randomblob(16))) PRIMARY KEY,
    destination_uuid TEXT NOT NULL,
    topic TEXT,
    message TEXT NOT NULL,
    created_at_epoch_ms INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000), "serialization" TEXT DEFAULT NULL, "consumed" BOOLEAN NOT NULL DEFAULT FALSE, consumed_by_function_id INTEGER,
    FOREIGN KEY (destination_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE "operation_outputs" (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    function_name TEXT NOT NULL DEFAULT '',
    output TEXT,
    error TEXT,
    child_workflow_id TEXT,
    started_at_epoch_ms INTEGER,
    completed_at_epoch_ms INTEGER,
    serialization TEXT,
    application_name TEXT DEFAULT NULL,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    PRIMARY KEY (workflow_uuid, function_id)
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
INSERT INTO "owners" VALUES(1000,'branch:humanize/issue-1','1000-1-1');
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
CREATE TABLE queues (
    queue_id TEXT PRIMARY KEY DEFAULT (hex(randomblob(16))),
    name TEXT NOT NULL UNIQUE,
    concurrency INTEGER,
    worker_concurrency INTEGER,
    rate_limit_max INTEGER,
    rate_limit_period_sec REAL,
    priority_enabled BOOLEAN NOT NULL DEFAULT FALSE,
    partition_queue BOOLEAN NOT NULL DEFAULT FALSE,
    polling_interval_sec REAL NOT NULL DEFAULT 1.0,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
, "application_name" TEXT DEFAULT NULL, "partition_concurrency" INTEGER DEFAULT NULL, "partition_worker_concurrency" INTEGER DEFAULT NULL, "partition_rate_limit_max" INTEGER DEFAULT NULL, "partition_rate_limit_period_sec" REAL DEFAULT NULL);
INSERT INTO "queues" VALUES('C5CD8D6D69E376C6E8BCC502025DCB9D','events',NULL,16,NULL,NULL,1,1,0.25,1798783075000,1798783075439,'humanize-bot',1,NULL,NULL,NULL);
CREATE TABLE repository_notes (
	repo_id BIGINT NOT NULL, 
	name VARCHAR NOT NULL, 
	value JSON NOT NULL, 
	PRIMARY KEY (repo_id, name)
);
CREATE TABLE streams (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    "offset" INTEGER NOT NULL, function_id INTEGER NOT NULL DEFAULT 0, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key, "offset"),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE timers (
	name VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	stamp BIGINT NOT NULL, 
	every DOUBLE, 
	message JSON NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "timers" VALUES('prune:prune',1798869475.0,1798783075387370675,86400.0,'{"key":"prune","loop_id":null,"errand":"prune","repo":null,"installation":null,"all_again":false,"tries":0}');
INSERT INTO "timers" VALUES('resend:resend',1798783375.0,1798783075388087597,300.0,'{"key":"resend","loop_id":null,"errand":"resend","repo":null,"installation":null,"all_again":false,"tries":0}');
INSERT INTO "timers" VALUES('sweep:sweep',1798783675.0,1798783075388384543,600.0,'{"key":"sweep","loop_id":null,"errand":"sweep","repo":null,"installation":null,"all_again":false,"tries":0}');
INSERT INTO "timers" VALUES('reconcile:1000-1-1',1798783677.0,1798783075571027094,600.0,'{"key":"1000-1","loop_id":"1000-1-1","errand":"reconcile","repo":{"id":1000,"name":"example/project","installation":1},"installation":null,"all_again":false,"tries":0}');
CREATE TABLE used_tokens (
	id VARCHAR NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE workflow_events (
    workflow_uuid TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid) 
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_events_history (
    workflow_uuid TEXT NOT NULL,
    function_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL, "serialization" TEXT DEFAULT NULL,
    PRIMARY KEY (workflow_uuid, function_id, key),
    FOREIGN KEY (workflow_uuid) REFERENCES workflow_status(workflow_uuid)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE TABLE workflow_input (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    inputs TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_input" VALUES('1798783075498361366-2fbee9c7-f073-4f2f-8a5f-e77b4d5aba82','{"namedArgs":{},"positionalArgs":[{"key":"1000-1","loop_id":null,"event":{"id":"2fbee9c7-f073-4f2f-8a5f-e77b4d5aba82","repo":{"id":1000,"name":"example/project","installation":1},"number":1,"branch":null,"sha":null,"order":null,"sender":"maintainer","on_pull":false,"thread":null,"withheld":false,"kind":"labelled","by_template":true,"put_on_at":1798783077.0},"delivery":"2fbee9c7-f073-4f2f-8a5f-e77b4d5aba82","caught_up":false,"repeats":[]}]}',1798783075000);
INSERT INTO "workflow_input" VALUES('1798783075609794214-comment-1000-1009','{"namedArgs":{},"positionalArgs":[{"key":"1000-1","loop_id":null,"event":{"id":"comment-1000-1009","repo":{"id":1000,"name":"example/project","installation":1},"number":1,"branch":null,"sha":null,"order":null,"sender":"maintainer","on_pull":false,"thread":null,"withheld":false,"kind":"commanded","name":"status","rest":"","more":"","above":"","written_at":1798783077.0,"path":null,"line":null},"delivery":"1bd46ca8-3dff-43aa-8b3e-5dec6962475d","caught_up":false,"repeats":[]}]}',1798783075000);
INSERT INTO "workflow_input" VALUES('1798783075634675221-comment-1000-1010','{"namedArgs":{},"positionalArgs":[{"key":"1000-1","loop_id":null,"event":{"id":"comment-1000-1010","repo":{"id":1000,"name":"example/project","installation":1},"number":1,"branch":null,"sha":null,"order":null,"sender":"maintainer","on_pull":false,"thread":null,"withheld":false,"kind":"commanded","name":"approve","rest":"--skip-quiz","more":"","above":"","written_at":1798783077.0,"path":null,"line":null},"delivery":"edfc790c-15f9-446f-8f44-77ab02176ea1","caught_up":false,"repeats":[]}]}',1798783075000);
CREATE TABLE workflow_output (
    workflow_uuid TEXT NOT NULL PRIMARY KEY,
    output TEXT,
    error TEXT,
    retention_timestamp INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000)
);
INSERT INTO "workflow_output" VALUES('1798783075498361366-2fbee9c7-f073-4f2f-8a5f-e77b4d5aba82','null',NULL,1798783075000);
CREATE TABLE workflow_schedules (
    schedule_id TEXT PRIMARY KEY,
    schedule_name TEXT NOT NULL UNIQUE,
    workflow_name TEXT NOT NULL,
    workflow_class_name TEXT,
    schedule TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'ACTIVE',
    context TEXT NOT NULL
, "last_fired_at" TEXT DEFAULT NULL, "automatic_backfill" BOOLEAN NOT NULL DEFAULT FALSE, "cron_timezone" TEXT DEFAULT NULL, "queue_name" TEXT DEFAULT NULL, "application_name" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL, "queue_partition_key" TEXT DEFAULT NULL);
CREATE TABLE workflow_status (
    workflow_uuid TEXT PRIMARY KEY,
    status TEXT,
    name TEXT,
    authenticated_user TEXT,
    assumed_role TEXT,
    authenticated_roles TEXT,
    request TEXT,
    output TEXT,
    error TEXT,
    executor_id TEXT,
    created_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    updated_at INTEGER NOT NULL DEFAULT (strftime('%s','now') * 1000),
    application_version TEXT,
    application_id TEXT,
    class_name TEXT DEFAULT NULL,
    config_name TEXT DEFAULT NULL,
    recovery_attempts INTEGER DEFAULT 0,
    queue_name TEXT,
    workflow_timeout_ms INTEGER,
    workflow_deadline_epoch_ms INTEGER,
    inputs TEXT,
    started_at_epoch_ms INTEGER,
    deduplication_id TEXT,
    priority INTEGER NOT NULL DEFAULT 0
, queue_partition_key TEXT, forked_from TEXT, "owner_xid" TEXT DEFAULT NULL, "parent_workflow_id" TEXT DEFAULT NULL, "serialization" TEXT DEFAULT NULL, "delay_until_epoch_ms" BIGINT DEFAULT NULL, "was_forked_from" BOOLEAN NOT NULL DEFAULT FALSE, "rate_limited" BOOLEAN NOT NULL DEFAULT FALSE, "completed_at" BIGINT, "attributes" TEXT, "schedule_name" TEXT, "debounce_deadline_epoch_ms" BIGINT DEFAULT NULL, "is_debounced" BOOLEAN NOT NULL DEFAULT FALSE, "application_name" TEXT DEFAULT NULL, "creator_xid" TEXT DEFAULT NULL, "suspend_key" TEXT DEFAULT NULL, "archive_pending" BOOLEAN DEFAULT NULL, "result_waiter_ids" TEXT DEFAULT NULL, "object_name" TEXT DEFAULT NULL, "object_id" TEXT DEFAULT NULL);
INSERT INTO "workflow_status" VALUES('1798783075498361366-2fbee9c7-f073-4f2f-8a5f-e77b4d5aba82','SUCCESS','event',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798783075000,1798783075000,'1','',NULL,NULL,1,'events',NULL,NULL,NULL,1798783075000,NULL,0,'1000-1',NULL,NULL,NULL,'portable_json',NULL,0,0,1798783075000,'null',NULL,NULL,0,'humanize-bot','2929fda8-4d66-4bce-a134-4345fb5a306f',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('1798783075609794214-comment-1000-1009','PENDING','event',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798783075000,1798783075000,'1','',NULL,NULL,1,'events',NULL,NULL,NULL,1798783075000,NULL,0,'1000-1',NULL,'52af1f1e-feae-45d6-8c2a-ea9d44409177',NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'humanize-bot','3820f6fa-26dd-400a-97a6-c6ac14c8d05d',NULL,NULL,NULL,NULL,NULL);
INSERT INTO "workflow_status" VALUES('1798783075634675221-comment-1000-1010','ENQUEUED','event',NULL,NULL,NULL,NULL,NULL,NULL,'local',1798783075000,1798783075000,'1','',NULL,NULL,0,'events',NULL,NULL,NULL,NULL,NULL,0,'1000-1',NULL,NULL,NULL,'portable_json',NULL,0,0,NULL,'null',NULL,NULL,0,'humanize-bot','60b7251a-b349-4a4d-9abc-3ab0f2bbfb14',NULL,NULL,NULL,NULL,NULL);
CREATE INDEX ix_loops_live ON loops (live);
CREATE INDEX ix_loops_key ON loops ("key");
CREATE INDEX ix_applied_events_at ON applied_events (at);
CREATE INDEX ix_orders_loop_id ON orders (loop_id);
CREATE INDEX ix_journal_loop_id ON journal (loop_id);
CREATE INDEX ix_outbox_key ON outbox ("key");
CREATE INDEX ix_timers_at ON timers (at);
CREATE INDEX ix_used_tokens_expires_at ON used_tokens (expires_at);
CREATE INDEX ix_loops_newest ON loops (repo_id, updated_at);
CREATE INDEX workflow_status_created_at_index ON workflow_status (created_at);
CREATE INDEX idx_workflow_topic ON notifications (destination_uuid, topic);
CREATE INDEX "idx_workflow_status_delayed" ON "workflow_status" ("delay_until_epoch_ms") WHERE status = 'DELAYED';
CREATE INDEX "idx_workflow_status_forked_from" ON "workflow_status" ("forked_from") WHERE "forked_from" IS NOT NULL;
CREATE INDEX "idx_workflow_status_parent_workflow_id" ON "workflow_status" ("parent_workflow_id") WHERE "parent_workflow_id" IS NOT NULL;
CREATE UNIQUE INDEX "uq_workflow_status_dedup_id" ON "workflow_status" ("queue_name", "deduplication_id") WHERE "deduplication_id" IS NOT NULL;
CREATE INDEX "idx_workflow_status_pending" ON "workflow_status" ("created_at") WHERE "status" = 'PENDING';
CREATE INDEX "idx_workflow_status_failed" ON "workflow_status" ("status", "created_at") WHERE "status" IN ('ERROR', 'CANCELLED', 'MAX_RECOVERY_ATTEMPTS_EXCEEDED');
CREATE INDEX "idx_workflow_status_rate_limited" ON "workflow_status" ("queue_name", "started_at_epoch_ms") WHERE "rate_limited" = TRUE;
CREATE INDEX "idx_workflow_status_completed_at" ON "workflow_status" ("completed_at") WHERE "completed_at" IS NOT NULL;
CREATE INDEX "idx_workflow_status_started_at" ON "workflow_status" ("started_at_epoch_ms") WHERE "started_at_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_workflow_status_schedule_name" ON "workflow_status" ("schedule_name") WHERE "schedule_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_owner_version"
    ON application_versions ("application_name", "version_name")
    WHERE "application_name" IS NOT NULL;
CREATE UNIQUE INDEX "uq_application_versions_unclaimed_version"
    ON application_versions ("version_name")
    WHERE "application_name" IS NULL;
CREATE INDEX idx_workflow_input_retention
    ON workflow_input (retention_timestamp);
CREATE INDEX idx_workflow_output_retention
    ON workflow_output (retention_timestamp);
CREATE INDEX idx_operation_outputs_retention
    ON operation_outputs (retention_timestamp);
CREATE INDEX "idx_workflow_status_in_flight_v2" ON "workflow_status" ("queue_name", "status", "priority", "created_at", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING');
CREATE INDEX "idx_workflow_status_partition_dequeue_v3" ON "workflow_status" ("queue_name", "status", "queue_partition_key", "priority", "created_at", "workflow_uuid", "application_name") WHERE "status" IN ('ENQUEUED', 'PENDING') AND "queue_partition_key" IS NOT NULL;
CREATE INDEX "idx_operation_outputs_completed_at_function_name_v2" ON "operation_outputs" ("completed_at_epoch_ms", "function_name", "application_name");
CREATE INDEX "idx_application_versions_timestamp" ON "application_versions" ("version_timestamp" DESC);
CREATE INDEX "idx_application_versions_owner_timestamp" ON "application_versions" ("application_name", "version_timestamp" DESC);
CREATE INDEX "idx_workflow_status_suspended" ON "workflow_status" ("delay_until_epoch_ms") WHERE "status" = 'SUSPENDED';
CREATE INDEX "idx_workflow_status_deadline_v2" ON "workflow_status" ("workflow_deadline_epoch_ms") WHERE "status" IN ('ENQUEUED', 'PENDING', 'DELAYED', 'SUSPENDED') AND "workflow_deadline_epoch_ms" IS NOT NULL;
CREATE INDEX "idx_external_objects_store_created_at" ON "external_objects" ("store_id", "created_at");
CREATE INDEX "idx_workflow_status_archive_pending" ON "workflow_status" ("application_name", "completed_at", "workflow_uuid") WHERE "archive_pending" IS TRUE;
CREATE INDEX "idx_workflow_status_object" ON "workflow_status" ("object_name", "created_at", "application_name") WHERE "object_name" IS NOT NULL;
CREATE INDEX "idx_workflow_status_object_id" ON "workflow_status" ("object_id", "created_at", "application_name") WHERE "object_id" IS NOT NULL;
COMMIT;
