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
INSERT INTO "applied_events" VALUES('6163584b-3b57-4b31-8861-0354cd531663',1798783062.0);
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
INSERT INTO "cursors" VALUES('first-sweep',1798782460.0);
INSERT INTO "cursors" VALUES('labelled-1000-1',1798783062.0);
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
INSERT INTO "journal" VALUES(1,'1000-1-1',1798783062.0,'start',0,'{"by":"maintainer"}');
INSERT INTO "journal" VALUES(2,'1000-1-1',1798783062.0,'plan_shown',0,'{"digest":"89ef494fac4f0a36e8966e2951092b2f71ad33fbc8c9c2dc22a40418bbdc5433","amendment":false}');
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
INSERT INTO "loops" VALUES('1000-1-1','1000-1',1,1000,1,1,1798783062.0,'{"version":3,"repo":{"id":1000,"name":"example/project","installation":1},"number":1,"source":{"kind":"issue"},"generation":1,"started_by":"maintainer","started_at":1798783062.0,"status":{"phase":"approval","halt":null,"halts":0},"paused_by":null,"obstacle":null,"checks_only_advise":false,"signs":false,"linear":false,"rehearsal":false,"slot":null,"released":null,"dismissed_at":null,"restored_at":null,"cut_off":false,"gone":[],"config":{"builder":{"agent":"command","model":"","small_model":"","effort":"high","vendor":"builder","run":["scripted-agent"],"price":null,"api":"auto","role_key":false},"reviewer":{"agent":"command","model":"","small_model":"","effort":"high","vendor":"reviewer","run":["scripted-agent"],"price":null,"api":"auto","role_key":false},"allow_same_vendor":false,"agent_teams":false,"mcp_servers":{},"setup":[],"verify":["test ! -e broken"],"test_old_code":true,"metric":null,"attempts":1,"feedback":[],"runner":{"builder":"","reviewer":""},"env":[],"network":[],"transcript":"auto","protected":[],"knowledge":[],"require_lesson":false,"quick":false,"postmortem_analysis":false,"postmortem_repo":"","approvers":[],"max_loops":5,"planning_rounds":3,"max_rounds":42,"max_review_rounds":5,"full_review_round":5,"block_at":"P2","budget_usd":100.0,"max_tokens":50000000,"commits":{"message_pattern":"","message_template":"chore: {subject}","title_pattern":"","title_template":"feat: {subject}","author":"","sign_off":false,"sign":false,"history_checks":"\\bdco\\b|sign(ed)?.?off|commit.?(lint|message|msg)|conventional.?commit|gitlint","check_rulesets":true},"ci_wait_minutes":60,"ci_rerun":true,"ci_ignore":[],"ci_for_people":["cla","cla *","cla-*","cla/*","*/cla","claassistant","*/cla-*","easycla","*licen?e agreement*","hold","hold-*","*/hold","*/hold-*","*-approval"],"trusted_workflows":[],"max_file_lines":2000,"turn_minutes":90.0,"verify_minutes":30.0,"profile":"","profiles":{}},"options":{"skip_quiz":false,"builder_answers":false,"privacy":false,"base_branch":null,"overrides":{}},"planning":{"work":null,"unwritten":null,"written":null,"idea":null,"heard":[],"outcomes":{},"own_edit":null,"checked":null,"objection":null,"quiz":null,"analyses":{},"asking":{},"proven":"","refused_small_model":""},"proposed":{"title":"Add a calculator","text":"# Add a calculator\n\n## Goal Description\n\nAdd `calc.py`.\n\n## Acceptance Criteria\n\n- AC-1: It adds two numbers.\n- AC-2: It refuses text.\n","digest":"89ef494fac4f0a36e8966e2951092b2f71ad33fbc8c9c2dc22a40418bbdc5433","plan":{"criteria":[{"id":"AC-1","text":"It adds two numbers.","line":9,"optional":false},{"id":"AC-2","text":"It refuses text.","line":10,"optional":false}],"parts":[],"decisions":[],"tasks":[],"problems":[],"warnings":[],"verbatim":false,"attempted":true},"shown_at":1798783062.0,"file":null,"approved_by":null},"approved":null,"renamed":"","replaced_text":null,"series":null,"part":null,"trusted":{"branch":"main","sha":"8a24651b511e73e4465240ed3a56be454ec6a185"},"base":{"branch":"","sha":"","tip":""},"tip":{"sha":"","pushed":false,"tree":null,"merge_base":null,"patch_id":null},"pull":null,"merged":false,"merged_as":"","brought":"","assessment":null,"review":{"verified":null,"verified_by":"","first":null,"clearance":null,"but_for_criteria":null,"carries":[]},"simplification":{"begun":false,"outcome":null,"halt":null,"lines":{}},"merging":{"due":"","conflict":null,"tried":null,"asks":0},"ci":null,"retry":null,"turns":{},"runs":{},"orders":0,"opening_review":"","rounds":[],"race":null,"rejection":null,"proposal":null,"pushes":[],"unattributed":null,"flagged":[],"diff_notes":{"weakened_tests":[],"said_generated":[],"totals":{}},"refusal":null,"criteria":{},"deferred":{},"findings":[],"questions":[],"said":[],"guidance":[],"turned_down":[],"progress":{"best":{},"fewest_blockers":null,"idle":0,"stalls":0,"trees":[]},"oracles":{"head":"","baseline":{},"before":{},"failing":[],"short":false,"feedback":[],"metric":null,"readings":[],"losers":[],"gained_in":null,"footing":null,"undo":null,"waiver":null},"network":{"entries":[],"halted_for":[]},"evidence":{"replays":{},"ran_on":null,"verify_seconds":0.0,"sent_back":{}},"postmortem":{"halt":0,"analyses":0,"of_halt":0,"pressure":null,"summary":"","suggestions":[]},"costs":{}}',1,0);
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
CREATE TABLE repository_notes (
	repo_id BIGINT NOT NULL, 
	name VARCHAR NOT NULL, 
	value JSON NOT NULL, 
	PRIMARY KEY (repo_id, name)
);
CREATE TABLE timers (
	name VARCHAR NOT NULL, 
	at DOUBLE NOT NULL, 
	stamp BIGINT NOT NULL, 
	every DOUBLE, 
	message JSON NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "timers" VALUES('prune:prune',1798869460.0,1798783060221034406,86400.0,'{"key":"prune","loop_id":null,"errand":"prune","repo":null,"installation":null,"all_again":false,"tries":0}');
INSERT INTO "timers" VALUES('resend:resend',1798783360.0,1798783060221757900,300.0,'{"key":"resend","loop_id":null,"errand":"resend","repo":null,"installation":null,"all_again":false,"tries":0}');
INSERT INTO "timers" VALUES('sweep:sweep',1798783660.0,1798783060222181654,600.0,'{"key":"sweep","loop_id":null,"errand":"sweep","repo":null,"installation":null,"all_again":false,"tries":0}');
INSERT INTO "timers" VALUES('reconcile:1000-1-1',1798783662.0,1798783060413835233,600.0,'{"key":"1000-1","loop_id":"1000-1-1","errand":"reconcile","repo":{"id":1000,"name":"example/project","installation":1},"installation":null,"all_again":false,"tries":0}');
CREATE TABLE used_tokens (
	id VARCHAR NOT NULL, 
	expires_at DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX ix_loops_key ON loops ("key");
CREATE INDEX ix_loops_live ON loops (live);
CREATE INDEX ix_applied_events_at ON applied_events (at);
CREATE INDEX ix_orders_loop_id ON orders (loop_id);
CREATE INDEX ix_journal_loop_id ON journal (loop_id);
CREATE INDEX ix_outbox_key ON outbox ("key");
CREATE INDEX ix_timers_at ON timers (at);
CREATE INDEX ix_used_tokens_expires_at ON used_tokens (expires_at);
CREATE INDEX ix_loops_newest ON loops (repo_id, updated_at);
COMMIT;
