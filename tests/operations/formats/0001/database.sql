BEGIN TRANSACTION;
CREATE TABLE alerted (
	trouble TEXT NOT NULL, 
	CONSTRAINT alerted_pk PRIMARY KEY (trouble)
);
INSERT INTO "alerted" VALUES('file broken.py');
CREATE TABLE alerts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	destination INTEGER NOT NULL, 
	alert TEXT NOT NULL, 
	at BIGINT NOT NULL
);
INSERT INTO "alerts" VALUES(1,0,'{"id":"54b4f8b4-05c2-4a61-a334-e865c03817fa","kind":"import_error","at":"2027-01-02T05:08:32.120492Z","title":"broken.py does not load","reason":"Traceback (most recent call last):\n  File \"<home>/dags/broken.py\", line 2, in <module>\n    raise ValueError(''unfinished'')\nValueError: unfinished","link":"http://localhost:46333/","dag_id":null,"run_id":null}',1798866512120492);
INSERT INTO "alerts" VALUES(2,0,'{"id":"234d27d8-28fe-4636-bfb3-ced16c80d909","kind":"deadline_missed","at":"2027-01-02T05:08:33.123593Z","title":"troubled missed its deadline, due at 2020-01-01 00:00:00 UTC","reason":"","link":"http://localhost:46333/dags/troubled/runs/manual__2027-01-02T05%3A08%3A32.450178%2B00%3A00","dag_id":"troubled","run_id":"manual__2027-01-02T05:08:32.450178+00:00"}',1798866513123593);
INSERT INTO "alerts" VALUES(3,0,'{"id":"2c7d62cc-f99f-4d9a-9b33-1a2417a685b1","kind":"run_failed","at":"2027-01-02T05:08:34.468111Z","title":"troubled failed","reason":"The run manual__2027-01-02T05:08:32.450178+00:00 failed at 2027-01-02 05:08:34 UTC, as ''divide'' failed: ZeroDivisionError: division by zero.\nRead `downwind tasks logs troubled divide manual__2027-01-02T05:08:32.450178+00:00`, then run it again with `downwind dags clear troubled --run-id manual__2027-01-02T05:08:32.450178+00:00 --only-failed`.\nAlso: It missed its deadline at 2020-01-01 00:00:00 UTC.","link":"http://localhost:46333/dags/troubled/runs/manual__2027-01-02T05%3A08%3A32.450178%2B00%3A00","dag_id":"troubled","run_id":"manual__2027-01-02T05:08:32.450178+00:00"}',1798866514468111);
CREATE TABLE api_tokens (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	username TEXT NOT NULL, 
	name TEXT NOT NULL, 
	secret_hash TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	expires_at BIGINT, 
	CONSTRAINT api_tokens_username_fk FOREIGN KEY(username) REFERENCES users (username) ON DELETE CASCADE, 
	CONSTRAINT api_tokens_secret_hash_unique UNIQUE (secret_hash)
);
INSERT INTO "api_tokens" VALUES(1,'reader','dashboard','edee854aa019296612c5bd81a483add78e2697756e2316ecbb15075a085a7bcc',1798866511398675,NULL);
CREATE TABLE asset_aliases (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	"group" TEXT NOT NULL, 
	CONSTRAINT asset_aliases_name_unique UNIQUE (name)
);
INSERT INTO "asset_aliases" VALUES(1,'latest','asset');
CREATE TABLE asset_deliveries (
	event_id INTEGER NOT NULL, 
	dag_id TEXT NOT NULL, 
	partition_key TEXT DEFAULT '' NOT NULL, 
	target TEXT, 
	mappers TEXT, 
	run INTEGER, 
	CONSTRAINT asset_deliveries_pk PRIMARY KEY (event_id, dag_id, partition_key), 
	CONSTRAINT asset_deliveries_event_id_fk FOREIGN KEY(event_id) REFERENCES asset_events (id) ON DELETE CASCADE, 
	CONSTRAINT asset_deliveries_dag_id_fk FOREIGN KEY(dag_id) REFERENCES dags (dag_id) ON DELETE CASCADE, 
	CONSTRAINT asset_deliveries_run_fk FOREIGN KEY(run) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "asset_deliveries" VALUES(1,'regions','2024-01-02','{"key":"2024-01-02","carried_date":"2024-01-02T00:00:00Z"}','5863d9b97a19166ba526e8f497d4b6af',NULL);
INSERT INTO "asset_deliveries" VALUES(2,'regions','2024-01-01','{"key":"2024-01-01","carried_date":"2024-01-01T00:00:00Z"}','5863d9b97a19166ba526e8f497d4b6af',10);
INSERT INTO "asset_deliveries" VALUES(3,'reporting','',NULL,NULL,5);
INSERT INTO "asset_deliveries" VALUES(3,'pricing','',NULL,NULL,NULL);
INSERT INTO "asset_deliveries" VALUES(4,'reporting','',NULL,NULL,5);
INSERT INTO "asset_deliveries" VALUES(4,'pricing','',NULL,NULL,NULL);
INSERT INTO "asset_deliveries" VALUES(5,'reporting','',NULL,NULL,6);
INSERT INTO "asset_deliveries" VALUES(5,'pricing','',NULL,NULL,NULL);
INSERT INTO "asset_deliveries" VALUES(6,'reporting','',NULL,NULL,6);
INSERT INTO "asset_deliveries" VALUES(6,'pricing','',NULL,NULL,NULL);
INSERT INTO "asset_deliveries" VALUES(7,'reporting','',NULL,NULL,8);
INSERT INTO "asset_deliveries" VALUES(7,'pricing','',NULL,NULL,NULL);
INSERT INTO "asset_deliveries" VALUES(8,'reporting','',NULL,NULL,8);
INSERT INTO "asset_deliveries" VALUES(8,'pricing','',NULL,NULL,NULL);
INSERT INTO "asset_deliveries" VALUES(9,'regions','2024-01-01','{"key":"2024-01-01"}','5863d9b97a19166ba526e8f497d4b6af',10);
INSERT INTO "asset_deliveries" VALUES(10,'on_orders','',NULL,NULL,23);
INSERT INTO "asset_deliveries" VALUES(10,'on_both','',NULL,NULL,NULL);
CREATE TABLE asset_events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	asset_id INTEGER NOT NULL, 
	extra TEXT NOT NULL, 
	timestamp BIGINT NOT NULL, 
	aliases TEXT NOT NULL, 
	source_dag_id TEXT, 
	source_run_id TEXT, 
	source_task_id TEXT, 
	source_map_index INTEGER NOT NULL, 
	partition_key TEXT, 
	partition_date BIGINT, 
	receipt TEXT, 
	CONSTRAINT asset_events_asset_id_fk FOREIGN KEY(asset_id) REFERENCES assets (id) ON DELETE CASCADE, 
	CONSTRAINT asset_events_receipt_unique UNIQUE (receipt)
);
INSERT INTO "asset_events" VALUES(1,3,'{}',1798866511928682,'[]','north','scheduled__2024-01-02T00:00:00+00:00__2024-01-02','make',-1,'2024-01-02',1704153600000000,NULL);
INSERT INTO "asset_events" VALUES(2,3,'{}',1798866511939393,'[]','north','scheduled__2024-01-01T00:00:00+00:00__2024-01-01','make',-1,'2024-01-01',1704067200000000,NULL);
INSERT INTO "asset_events" VALUES(3,1,'{}',1798866511948928,'[]','daily','scheduled__2024-01-01T00:00:00+00:00','extract',-1,NULL,NULL,NULL);
INSERT INTO "asset_events" VALUES(4,1,'{"rows":3}',1798866511948928,'["latest"]','daily','scheduled__2024-01-01T00:00:00+00:00','extract',-1,NULL,NULL,NULL);
INSERT INTO "asset_events" VALUES(5,1,'{}',1798866511976961,'[]','daily','scheduled__2024-01-02T00:00:00+00:00','extract',-1,NULL,NULL,NULL);
INSERT INTO "asset_events" VALUES(6,1,'{"rows":3}',1798866511976961,'["latest"]','daily','scheduled__2024-01-02T00:00:00+00:00','extract',-1,NULL,NULL,NULL);
INSERT INTO "asset_events" VALUES(7,1,'{}',1798866512377395,'[]','daily','backfill__2023-12-31T00:00:00+00:00','extract',-1,NULL,NULL,NULL);
INSERT INTO "asset_events" VALUES(8,1,'{"rows":3}',1798866512377395,'["latest"]','daily','backfill__2023-12-31T00:00:00+00:00','extract',-1,NULL,NULL,NULL);
INSERT INTO "asset_events" VALUES(9,4,'{"from_rest_api":true}',1798866514516589,'[]',NULL,NULL,NULL,-1,'2024-01-01',NULL,NULL);
INSERT INTO "asset_events" VALUES(10,5,'{}',1798843345840744,'[]','orders','first','work',-1,NULL,NULL,'airflow:1:2027-01-01T22:42:25.840744+00:00');
CREATE TABLE asset_links (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	dag_id TEXT NOT NULL, 
	role TEXT NOT NULL, 
	task_id TEXT, 
	name TEXT, 
	uri TEXT, 
	alias TEXT, 
	CONSTRAINT asset_links_dag_id_fk FOREIGN KEY(dag_id) REFERENCES dags (dag_id) ON DELETE CASCADE
);
INSERT INTO "asset_links" VALUES(3,'reporting','schedule',NULL,'sales','sales',NULL);
INSERT INTO "asset_links" VALUES(4,'pricing','schedule',NULL,'sales','sales',NULL);
INSERT INTO "asset_links" VALUES(5,'pricing','schedule',NULL,'rates','rates',NULL);
INSERT INTO "asset_links" VALUES(6,'north','outlet','make','north','north',NULL);
INSERT INTO "asset_links" VALUES(7,'regions','schedule',NULL,'north','north',NULL);
INSERT INTO "asset_links" VALUES(8,'regions','schedule',NULL,'south','south',NULL);
INSERT INTO "asset_links" VALUES(9,'daily','outlet','extract',NULL,NULL,'latest');
INSERT INTO "asset_links" VALUES(10,'daily','outlet','extract','sales','sales',NULL);
CREATE TABLE asset_state (
	asset_id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	updated_at BIGINT NOT NULL, 
	writer TEXT, 
	CONSTRAINT asset_state_pk PRIMARY KEY (asset_id, "key"), 
	CONSTRAINT asset_state_asset_id_fk FOREIGN KEY(asset_id) REFERENCES assets (id) ON DELETE CASCADE
);
INSERT INTO "asset_state" VALUES(1,'watermark','"2024-01-01"',1798866512374320,'{"kind":"task","dag_id":"daily","run_id":"backfill__2023-12-31T00:00:00+00:00","task_id":"extract","map_index":-1}');
CREATE TABLE assets (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	uri TEXT NOT NULL, 
	"group" TEXT NOT NULL, 
	extra TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	updated_at BIGINT NOT NULL
);
INSERT INTO "assets" VALUES(1,'sales','sales','asset','{}',1798866511782185,1798866511782185);
INSERT INTO "assets" VALUES(2,'rates','rates','asset','{}',1798866511782185,1798866511782185);
INSERT INTO "assets" VALUES(3,'north','north','asset','{}',1798866511782185,1798866511782185);
INSERT INTO "assets" VALUES(4,'south','south','asset','{}',1798866511782185,1798866511782185);
INSERT INTO "assets" VALUES(5,'file:///data/orders','file:///data/orders','asset','{}',1798866515145746,1798866515145746);
INSERT INTO "assets" VALUES(6,'file:///data/refunds','file:///data/refunds','asset','{}',1798866515145746,1798866515145746);
CREATE TABLE audit_log (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	at BIGINT NOT NULL, 
	event TEXT NOT NULL, 
	owner TEXT, 
	dag_id TEXT, 
	run_id TEXT, 
	task_id TEXT, 
	map_index INTEGER, 
	extra TEXT
);
INSERT INTO "audit_log" VALUES(1,1798866511332826,'post_pool','admin',NULL,NULL,NULL,NULL,'{"name":"narrow","slots":1,"description":"One at a time","method":"POST"}');
INSERT INTO "audit_log" VALUES(2,1798866511343396,'post_variable','admin',NULL,NULL,NULL,NULL,'{"key":"région","value":"***","description":"Two\nlines","method":"POST"}');
INSERT INTO "audit_log" VALUES(3,1798866511349402,'post_connection','admin',NULL,NULL,NULL,NULL,'{"connection_id":"warehouse","extra":"***","conn_type":"postgres","host":"db.example.com","port":5432,"login":"etl","password":"***","method":"POST"}');
INSERT INTO "audit_log" VALUES(4,1798866511354502,'post_connection','admin',NULL,NULL,NULL,NULL,'{"connection_id":"fs_default","conn_type":"fs","method":"POST"}');
INSERT INTO "audit_log" VALUES(5,1798866511358676,'enqueue_connection_test','admin',NULL,NULL,NULL,NULL,'{"connection_id":"fs_default","conn_type":"fs","method":"POST"}');
INSERT INTO "audit_log" VALUES(6,1798866511393434,'post_user','admin',NULL,NULL,NULL,NULL,'{"username":"reader","password":"***","roles":["Viewer"],"method":"POST"}');
INSERT INTO "audit_log" VALUES(7,1798866511398675,'create_api_token','admin',NULL,NULL,NULL,NULL,'{"username":"reader","name":"dashboard","method":"POST"}');
INSERT INTO "audit_log" VALUES(8,1798866511425336,'logout','reader',NULL,NULL,NULL,NULL,'{"method":"GET"}');
INSERT INTO "audit_log" VALUES(9,1798866512055998,'favorite_dag','admin','daily',NULL,NULL,NULL,'{"dag_id":"daily","method":"POST"}');
INSERT INTO "audit_log" VALUES(10,1798866512278910,'create_backfill','admin','daily',NULL,NULL,NULL,'{"dag_id":"daily","reprocess_behavior":"failed","from_date":"2023-12-31T00:00:00Z","to_date":"2023-12-31T00:00:00Z","method":"POST"}');
INSERT INTO "audit_log" VALUES(11,1798866512450178,'trigger_dag_run','admin','troubled','manual__2027-01-02T05:08:32.450178+00:00',NULL,NULL,'{"dag_id":"troubled","logical_date":null,"conf":{"why":"ünïcode"},"note":"A note","method":"POST"}');
INSERT INTO "audit_log" VALUES(12,1798866512499080,'update_hitl_detail','admin','troubled','manual__2027-01-02T05:08:32.450178+00:00','approved',-1,'{"dag_id":"troubled","dag_run_id":"manual__2027-01-02T05:08:32.450178+00:00","task_id":"approved","map_index":"-1","chosen_options":["Approve"],"method":"PATCH"}');
INSERT INTO "audit_log" VALUES(13,1798866514486799,'patch_task_instance','admin','troubled','manual__2027-01-02T05:08:32.450178+00:00','never',NULL,'{"dag_id":"troubled","dag_run_id":"manual__2027-01-02T05:08:32.450178+00:00","task_id":"never","new_state":"success","note":"Done by hand","method":"PATCH"}');
INSERT INTO "audit_log" VALUES(14,1798866514516589,'create_asset_event','admin',NULL,NULL,NULL,NULL,'{"asset_id":4,"partition_key":"2024-01-01","method":"POST"}');
INSERT INTO "audit_log" VALUES(15,1798866514563439,'trigger_dag_run','admin','calling_back','manual__2027-01-02T05:08:34.563439+00:00',NULL,NULL,'{"dag_id":"calling_back","logical_date":null,"method":"POST"}');
INSERT INTO "audit_log" VALUES(16,1798866514594149,'trigger_dag_run','admin','unfinished','begun',NULL,NULL,'{"dag_id":"unfinished","logical_date":null,"dag_run_id":"begun","method":"POST"}');
INSERT INTO "audit_log" VALUES(17,1798866514600373,'trigger_dag_run','admin','unfinished','queued',NULL,NULL,'{"dag_id":"unfinished","logical_date":null,"dag_run_id":"queued","method":"POST"}');
INSERT INTO "audit_log" VALUES(18,1798866515158096,'cli_import_airflow','operator',NULL,NULL,NULL,NULL,'{"host_name":"host","source":"<home>/airflow/airflow.db"}');
CREATE TABLE backfills (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	dag_id TEXT NOT NULL, 
	from_date BIGINT NOT NULL, 
	to_date BIGINT NOT NULL, 
	conf TEXT NOT NULL, 
	reprocess TEXT NOT NULL, 
	max_active_runs INTEGER NOT NULL, 
	backwards BOOLEAN NOT NULL, 
	is_paused BOOLEAN NOT NULL, 
	task_ids TEXT, 
	created_at BIGINT NOT NULL, 
	updated_at BIGINT NOT NULL, 
	completed_at BIGINT, 
	CONSTRAINT backfills_dag_id_fk FOREIGN KEY(dag_id) REFERENCES dags (dag_id) ON DELETE CASCADE
);
INSERT INTO "backfills" VALUES(1,'daily',1703980800000000,1703980800000000,'{}','failed',10,0,0,NULL,1798866512270016,1798866512419393,1798866512419393);
CREATE TABLE changes (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind TEXT NOT NULL, 
	subject TEXT NOT NULL
);
INSERT INTO "changes" VALUES(19,'connection','bare');
INSERT INTO "changes" VALUES(20,'variable','region');
INSERT INTO "changes" VALUES(21,'variable','limits');
INSERT INTO "changes" VALUES(22,'variable','empty');
INSERT INTO "changes" VALUES(23,'pools','');
INSERT INTO "changes" VALUES(24,'dag','cron_catchup');
INSERT INTO "changes" VALUES(25,'dag','cron_catchup');
INSERT INTO "changes" VALUES(26,'dag','cron_latest');
INSERT INTO "changes" VALUES(27,'dag','cron_latest');
INSERT INTO "changes" VALUES(28,'dag','delta_catchup');
INSERT INTO "changes" VALUES(29,'dag','delta_catchup');
INSERT INTO "changes" VALUES(30,'dag','delta_latest');
INSERT INTO "changes" VALUES(31,'dag','delta_latest');
INSERT INTO "changes" VALUES(32,'dag','in_flight');
INSERT INTO "changes" VALUES(33,'dag','in_flight');
INSERT INTO "changes" VALUES(34,'dag','left_paused');
INSERT INTO "changes" VALUES(35,'dag','on_both');
INSERT INTO "changes" VALUES(36,'dag','on_orders');
INSERT INTO "changes" VALUES(37,'dag','on_orders');
INSERT INTO "changes" VALUES(38,'dag','once');
INSERT INTO "changes" VALUES(39,'dag','once');
INSERT INTO "changes" VALUES(40,'dag','orders');
INSERT INTO "changes" VALUES(41,'dag','orders');
INSERT INTO "changes" VALUES(42,'dag','refunds');
INSERT INTO "changes" VALUES(43,'dag','values');
INSERT INTO "changes" VALUES(44,'dag','values');
INSERT INTO "changes" VALUES(45,'review','on_both');
CREATE TABLE connection_tests (
	token TEXT NOT NULL, 
	connection_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	result_message TEXT, 
	created_at BIGINT NOT NULL, 
	CONSTRAINT connection_tests_pk PRIMARY KEY (token)
);
INSERT INTO "connection_tests" VALUES('BJIQMlt9H9pvw9XgU44nU7gx_iDuwlbwvFFOJpS7ig0','fs_default','failed','The connection has no `path` in its extras.',1798866511358676);
CREATE TABLE connections (
	conn_id TEXT NOT NULL, 
	conn_type TEXT NOT NULL, 
	description TEXT, 
	host TEXT, 
	schema TEXT, 
	login TEXT, 
	password TEXT, 
	port INTEGER, 
	extra TEXT, 
	CONSTRAINT connections_pk PRIMARY KEY (conn_id)
);
INSERT INTO "connections" VALUES('warehouse','postgres',NULL,'db.example.com',NULL,'etl','gAAAAABrOIZPgs5KlbfmsmSqSSQZfuTov-9d8JZfQnpTQDX6ggvENMS5UQChdZ9uWx-B50agqzc8OXJQbpxU7sftUBzXEItF0A==',5432,'gAAAAABrOIZPNn2UJx5SvjcLnxBF0-peNARBVE2mpFaF8EprYsJVV2A5bCDQQW6ypYILp9LdNv1GWy_Zz0Vk3QOepHPpWTdwMJIsR90Ra5jpx35clr6Vsp4=');
INSERT INTO "connections" VALUES('fs_default','fs',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "connections" VALUES('bare','fs',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE dag_files (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	path TEXT NOT NULL, 
	skipped TEXT, 
	source_hash TEXT, 
	error TEXT, 
	contested TEXT NOT NULL, 
	parsed_at BIGINT, 
	seconds FLOAT, 
	CONSTRAINT dag_files_path_unique UNIQUE (path)
);
INSERT INTO "dag_files" VALUES(1,'broken.py',NULL,'fe155fe4946f68bf2804458651386fa5','Traceback (most recent call last):
  File "<home>/dags/broken.py", line 2, in <module>
    raise ValueError(''unfinished'')
ValueError: unfinished','[]',1798866512091175,1.21449529999608785146e-02);
INSERT INTO "dag_files" VALUES(2,'sample.py',NULL,'59f69c01b4fedb63131eca86f72ea88e',NULL,'[]',1798866512191404,1.11241500999994968879e-01);
CREATE TABLE dag_labels (
	kind TEXT NOT NULL, 
	value TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	CONSTRAINT dag_labels_pk PRIMARY KEY (kind, value, dag_id), 
	CONSTRAINT dag_labels_dag_id_fk FOREIGN KEY(dag_id) REFERENCES dags (dag_id) ON DELETE CASCADE
);
INSERT INTO "dag_labels" VALUES('owner','airflow','troubled');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','troubled');
INSERT INTO "dag_labels" VALUES('display_name','troubled','troubled');
INSERT INTO "dag_labels" VALUES('operator_name','divide/@task','troubled');
INSERT INTO "dag_labels" VALUES('owner','airflow','reporting');
INSERT INTO "dag_labels" VALUES('timetable','AssetTriggeredTimetable','reporting');
INSERT INTO "dag_labels" VALUES('display_name','reporting','reporting');
INSERT INTO "dag_labels" VALUES('timetable','AssetTriggeredTimetable','pricing');
INSERT INTO "dag_labels" VALUES('owner','airflow','pricing');
INSERT INTO "dag_labels" VALUES('display_name','pricing','pricing');
INSERT INTO "dag_labels" VALUES('operator_name','make/@task','north');
INSERT INTO "dag_labels" VALUES('owner','airflow','north');
INSERT INTO "dag_labels" VALUES('display_name','north','north');
INSERT INTO "dag_labels" VALUES('timetable','CronPartitionTimetable','north');
INSERT INTO "dag_labels" VALUES('timetable','PartitionedAssetTimetable','regions');
INSERT INTO "dag_labels" VALUES('owner','airflow','regions');
INSERT INTO "dag_labels" VALUES('display_name','regions','regions');
INSERT INTO "dag_labels" VALUES('display_name','calling_back','calling_back');
INSERT INTO "dag_labels" VALUES('owner','airflow','calling_back');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','calling_back');
INSERT INTO "dag_labels" VALUES('operator_name','large/@task','unfinished');
INSERT INTO "dag_labels" VALUES('display_name','unfinished','unfinished');
INSERT INTO "dag_labels" VALUES('owner','airflow','unfinished');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','unfinished');
INSERT INTO "dag_labels" VALUES('operator_name','last/@task','unfinished');
INSERT INTO "dag_labels" VALUES('operator_name','running/@task','unfinished');
INSERT INTO "dag_labels" VALUES('operator_name','extract/@task','daily');
INSERT INTO "dag_labels" VALUES('owner','airflow','daily');
INSERT INTO "dag_labels" VALUES('operator_name','flaky/@task','daily');
INSERT INTO "dag_labels" VALUES('tag','sales','daily');
INSERT INTO "dag_labels" VALUES('display_name','daily','daily');
INSERT INTO "dag_labels" VALUES('tag','edited','daily');
INSERT INTO "dag_labels" VALUES('timetable','CronTriggerTimetable','daily');
INSERT INTO "dag_labels" VALUES('tag','café','daily');
INSERT INTO "dag_labels" VALUES('owner','airflow','cron_catchup');
INSERT INTO "dag_labels" VALUES('display_name','cron_catchup','cron_catchup');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','cron_catchup');
INSERT INTO "dag_labels" VALUES('owner','airflow','cron_latest');
INSERT INTO "dag_labels" VALUES('display_name','cron_latest','cron_latest');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','cron_latest');
INSERT INTO "dag_labels" VALUES('owner','airflow','delta_catchup');
INSERT INTO "dag_labels" VALUES('display_name','delta_catchup','delta_catchup');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','delta_catchup');
INSERT INTO "dag_labels" VALUES('owner','airflow','delta_latest');
INSERT INTO "dag_labels" VALUES('display_name','delta_latest','delta_latest');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','delta_latest');
INSERT INTO "dag_labels" VALUES('owner','airflow','in_flight');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','in_flight');
INSERT INTO "dag_labels" VALUES('display_name','in_flight','in_flight');
INSERT INTO "dag_labels" VALUES('display_name','left_paused','left_paused');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','left_paused');
INSERT INTO "dag_labels" VALUES('display_name','on_both','on_both');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','on_both');
INSERT INTO "dag_labels" VALUES('owner','airflow','on_orders');
INSERT INTO "dag_labels" VALUES('display_name','on_orders','on_orders');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','on_orders');
INSERT INTO "dag_labels" VALUES('owner','airflow','once');
INSERT INTO "dag_labels" VALUES('display_name','once','once');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','once');
INSERT INTO "dag_labels" VALUES('owner','airflow','orders');
INSERT INTO "dag_labels" VALUES('display_name','orders','orders');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','orders');
INSERT INTO "dag_labels" VALUES('display_name','refunds','refunds');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','refunds');
INSERT INTO "dag_labels" VALUES('owner','airflow','values');
INSERT INTO "dag_labels" VALUES('display_name','values','values');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','values');
CREATE TABLE dag_versions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	dag_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	spec TEXT NOT NULL, 
	spec_hash TEXT NOT NULL, 
	source_hash TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	CONSTRAINT dag_versions_dag_id_fk FOREIGN KEY(dag_id) REFERENCES dags (dag_id) ON DELETE CASCADE
);
INSERT INTO "dag_versions" VALUES(1,'daily',1,'{"dag_id":"daily","tasks":[{"task_id":"extract","operator":"_PythonDecoratedOperator","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","depends_on_past":true,"retry_delay":"PT300S","outlets":[{"type":"AliasSpec","name":"latest","group":"asset"},{"type":"AssetSpec","name":"sales","uri":"sales"}],"operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"},{"task_id":"flaky","operator":"_PythonDecoratedOperator","upstream":["extract"],"expansion":{"type":"OutputOf","task_id":"extract"},"start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","retries":1,"retry_delay":"P0D","operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Ticks","rule":{"type":"Cron","expression":"0 0 * * *","zone":"UTC"},"looks_back":"P0D","run_immediately":false},"start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","catchup":true,"params":{"n":{"default":2,"schema":{"type":"integer"}}},"tags":["café","sales"]}','0c13486dd21652c70aaacd7385cd0bc1','8ab9b72dea6e19ba21be2f1f6e8a3c08',1798866511782185);
INSERT INTO "dag_versions" VALUES(2,'troubled',1,'{"dag_id":"troubled","tasks":[{"task_id":"approved","operator":"ApprovalOperator","retry_delay":"PT300S","module":"downwind.operators.human_input","template_fields":["subject","body"],"ui_color":"#fff","ui_fgcolor":"#000"},{"task_id":"divide","operator":"_PythonDecoratedOperator","upstream":["waited"],"retry_delay":"PT300S","operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"},{"task_id":"never","upstream":["divide"],"is_noop":true,"retry_delay":"PT300S","module":"downwind.operators.empty","ui_color":"#e8f7e4","ui_fgcolor":"#000"},{"task_id":"waited","operator":"TimeDeltaSensor","retry_delay":"PT300S","is_sensor":true,"module":"downwind.operators.clock","template_fields":["delta"],"ui_color":"#e6f1f2","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Never"},"deadlines":[{"reference":"FixedDatetimeDeadline","interval":"P0D","at":"2020-01-01T00:00:00Z","callback":"missed"}]}','72be553d83212ffb9fedd52e3a66fc93','59f69c01b4fedb63131eca86f72ea88e',1798866511782185);
INSERT INTO "dag_versions" VALUES(3,'reporting',1,'{"dag_id":"reporting","tasks":[{"task_id":"t","is_noop":true,"retry_delay":"PT300S","module":"downwind.operators.empty","ui_color":"#e8f7e4","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Never"},"asset_condition":{"type":"AllOf","parts":[{"type":"AssetSpec","name":"sales","uri":"sales"}]}}','b7d938dfcb550d373aa4e9105278024d','59f69c01b4fedb63131eca86f72ea88e',1798866511782185);
INSERT INTO "dag_versions" VALUES(4,'pricing',1,'{"dag_id":"pricing","tasks":[{"task_id":"t","is_noop":true,"retry_delay":"PT300S","module":"downwind.operators.empty","ui_color":"#e8f7e4","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Never"},"asset_condition":{"type":"AllOf","parts":[{"type":"AssetSpec","name":"sales","uri":"sales"},{"type":"AssetSpec","name":"rates","uri":"rates"}]}}','74f39a433db72db19c132d332925db74','59f69c01b4fedb63131eca86f72ea88e',1798866511782185);
INSERT INTO "dag_versions" VALUES(5,'north',1,'{"dag_id":"north","tasks":[{"task_id":"make","operator":"_PythonDecoratedOperator","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","retry_delay":"PT300S","outlets":[{"type":"AssetSpec","name":"north","uri":"north"}],"operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"doc_md":"Prints the values to a stream, or to sys.stdout by default.\n\n  sep\n    string inserted between values, default a space.\n  end\n    string appended after the last value, default a newline.\n  file\n    a file-like object (stream); defaults to the current sys.stdout.\n  flush\n    whether to forcibly flush the stream.","ui_color":"#ffefeb","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Ticks","rule":{"type":"Cron","expression":"0 0 * * *","zone":"UTC"},"looks_back":"P0D","run_immediately":false},"partitioning":{"type":"ByClock","cron":{"type":"Cron","expression":"0 0 * * *","zone":"UTC"},"offset":0,"key_format":"%Y-%m-%d"},"start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","catchup":true}','aa88e11dd831ac0d9f23edfe8e0a5a20','59f69c01b4fedb63131eca86f72ea88e',1798866511782185);
INSERT INTO "dag_versions" VALUES(6,'regions',1,'{"dag_id":"regions","tasks":[{"task_id":"t","is_noop":true,"retry_delay":"PT300S","module":"downwind.operators.empty","ui_color":"#e8f7e4","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Never"},"asset_condition":{"type":"AllOf","parts":[{"type":"AssetSpec","name":"north","uri":"north"},{"type":"AssetSpec","name":"south","uri":"south"}]},"partitioning":{"type":"ByAssets","default":{"kind":"IdentityMapper"},"special":[]}}','25aab9ed5f34521c166e78d5be5df5ca','59f69c01b4fedb63131eca86f72ea88e',1798866511782185);
INSERT INTO "dag_versions" VALUES(7,'calling_back',1,'{"dag_id":"calling_back","tasks":[{"task_id":"t","is_noop":true,"retry_delay":"PT300S","module":"downwind.operators.empty","ui_color":"#e8f7e4","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Never"},"events":["success"]}','5d1e063be1f078605625cc05ef7e771e','59f69c01b4fedb63131eca86f72ea88e',1798866511782185);
INSERT INTO "dag_versions" VALUES(8,'unfinished',1,'{"dag_id":"unfinished","tasks":[{"task_id":"asking","operator":"ApprovalOperator","retry_delay":"PT300S","module":"downwind.operators.human_input","template_fields":["subject","body"],"ui_color":"#fff","ui_fgcolor":"#000"},{"task_id":"deferred","operator":"FileSensor","retry_delay":"PT300S","is_sensor":true,"module":"downwind.operators.files","template_fields":["filepath","fs_conn_id"],"ui_color":"#91818a","ui_fgcolor":"#000"},{"task_id":"large","operator":"_PythonDecoratedOperator","retry_delay":"PT300S","operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"},{"task_id":"last","operator":"_PythonDecoratedOperator","upstream":["asking","deferred","large","rescheduled","running"],"retry_delay":"PT300S","operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"},{"task_id":"rescheduled","operator":"FileSensor","retry_delay":"PT300S","is_sensor":true,"module":"downwind.operators.files","template_fields":["filepath","fs_conn_id"],"ui_color":"#91818a","ui_fgcolor":"#000"},{"task_id":"running","operator":"_PythonDecoratedOperator","retries":1,"retry_delay":"P0D","pool":"narrow","operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Never"},"max_active_runs":1,"deadlines":[{"reference":"DagRunQueuedAtDeadline","interval":"P36500D","callback":"missed"}]}','ec31064133a545d7d448bd415e2b58f5','59f69c01b4fedb63131eca86f72ea88e',1798866511782185);
INSERT INTO "dag_versions" VALUES(9,'daily',2,'{"dag_id":"daily","tasks":[{"task_id":"extract","operator":"_PythonDecoratedOperator","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","depends_on_past":true,"retry_delay":"PT300S","outlets":[{"type":"AliasSpec","name":"latest","group":"asset"},{"type":"AssetSpec","name":"sales","uri":"sales"}],"operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"},{"task_id":"flaky","operator":"_PythonDecoratedOperator","upstream":["extract"],"expansion":{"type":"OutputOf","task_id":"extract"},"start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","retries":1,"retry_delay":"P0D","operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Ticks","rule":{"type":"Cron","expression":"0 0 * * *","zone":"UTC"},"looks_back":"P0D","run_immediately":false},"start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","catchup":true,"params":{"n":{"default":2,"schema":{"type":"integer"}}},"tags":["café","edited","sales"]}','b029acd9ab002f43f2fcb54d11c3c2e8','59f69c01b4fedb63131eca86f72ea88e',1798866512191404);
INSERT INTO "dag_versions" VALUES(10,'cron_catchup',1,'{"dag_id":"cron_catchup","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','a21bcfe002be05dd50baafa2405f885d','99f80e54eb70fd7716b29d471f6496f8',1798866515091456);
INSERT INTO "dag_versions" VALUES(11,'cron_catchup',0,'{"dag_id":"cron_catchup","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','a21bcfe002be05dd50baafa2405f885d','99f80e54eb70fd7716b29d471f6496f8',1798866515091456);
INSERT INTO "dag_versions" VALUES(12,'cron_latest',1,'{"dag_id":"cron_latest","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','ac09a090f16e07d4404a55104739d624','99f80e54eb70fd7716b29d471f6496f8',1798866515106173);
INSERT INTO "dag_versions" VALUES(13,'cron_latest',0,'{"dag_id":"cron_latest","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','ac09a090f16e07d4404a55104739d624','99f80e54eb70fd7716b29d471f6496f8',1798866515106173);
INSERT INTO "dag_versions" VALUES(14,'delta_catchup',1,'{"dag_id":"delta_catchup","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','2a040fd143ac711c8d30022894255de7','99f80e54eb70fd7716b29d471f6496f8',1798866515111274);
INSERT INTO "dag_versions" VALUES(15,'delta_catchup',0,'{"dag_id":"delta_catchup","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','2a040fd143ac711c8d30022894255de7','99f80e54eb70fd7716b29d471f6496f8',1798866515111274);
INSERT INTO "dag_versions" VALUES(16,'delta_latest',1,'{"dag_id":"delta_latest","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','d98d6456802fa5164abc8dd975ecf114','99f80e54eb70fd7716b29d471f6496f8',1798866515115881);
INSERT INTO "dag_versions" VALUES(17,'delta_latest',0,'{"dag_id":"delta_latest","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','d98d6456802fa5164abc8dd975ecf114','99f80e54eb70fd7716b29d471f6496f8',1798866515115881);
INSERT INTO "dag_versions" VALUES(18,'in_flight',1,'{"dag_id":"in_flight","tasks":[{"task_id":"after","operator":"_PythonDecoratedOperator","upstream":["slow"]},{"task_id":"retrying","operator":"_PythonDecoratedOperator"},{"task_id":"sensor","operator":"PythonSensor"},{"task_id":"slow","operator":"_PythonDecoratedOperator","upstream":["work"]},{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','3575ae93de29e2b591ca0810ce46ad12','99f80e54eb70fd7716b29d471f6496f8',1798866515119655);
INSERT INTO "dag_versions" VALUES(19,'in_flight',0,'{"dag_id":"in_flight","tasks":[{"task_id":"after","operator":"_PythonDecoratedOperator","upstream":["slow"]},{"task_id":"retrying","operator":"_PythonDecoratedOperator"},{"task_id":"sensor","operator":"PythonSensor"},{"task_id":"slow","operator":"_PythonDecoratedOperator","upstream":["work"]},{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','3575ae93de29e2b591ca0810ce46ad12','99f80e54eb70fd7716b29d471f6496f8',1798866515119655);
INSERT INTO "dag_versions" VALUES(20,'left_paused',1,'{"dag_id":"left_paused","generation_reason":"imported from Airflow''s database"}','ab11b4205dfca584c0e6280b515c9020','99f80e54eb70fd7716b29d471f6496f8',1798866515127623);
INSERT INTO "dag_versions" VALUES(21,'on_both',1,'{"dag_id":"on_both","generation_reason":"imported from Airflow''s database"}','6891e6195d4313bbf4cd7d6d6aa66097','99f80e54eb70fd7716b29d471f6496f8',1798866515129164);
INSERT INTO "dag_versions" VALUES(22,'on_orders',1,'{"dag_id":"on_orders","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','7ea381ea17cd6b2941e0ee9f27a3fddc','99f80e54eb70fd7716b29d471f6496f8',1798866515130416);
INSERT INTO "dag_versions" VALUES(23,'on_orders',0,'{"dag_id":"on_orders","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','7ea381ea17cd6b2941e0ee9f27a3fddc','99f80e54eb70fd7716b29d471f6496f8',1798866515130416);
INSERT INTO "dag_versions" VALUES(24,'once',1,'{"dag_id":"once","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','abd10075a2975a98b70051534affe443','99f80e54eb70fd7716b29d471f6496f8',1798866515133676);
INSERT INTO "dag_versions" VALUES(25,'once',0,'{"dag_id":"once","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','abd10075a2975a98b70051534affe443','99f80e54eb70fd7716b29d471f6496f8',1798866515133676);
INSERT INTO "dag_versions" VALUES(26,'orders',1,'{"dag_id":"orders","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','8f252811d80107461fb3546b8aeaa673','99f80e54eb70fd7716b29d471f6496f8',1798866515136953);
INSERT INTO "dag_versions" VALUES(27,'orders',0,'{"dag_id":"orders","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','8f252811d80107461fb3546b8aeaa673','99f80e54eb70fd7716b29d471f6496f8',1798866515136953);
INSERT INTO "dag_versions" VALUES(28,'refunds',1,'{"dag_id":"refunds","generation_reason":"imported from Airflow''s database"}','97a1f952ca88f290b1bd03d056917fd4','99f80e54eb70fd7716b29d471f6496f8',1798866515140044);
INSERT INTO "dag_versions" VALUES(29,'values',1,'{"dag_id":"values","tasks":[{"task_id":"choose","operator":"_BranchPythonDecoratedOperator"},{"task_id":"double","operator":"_PythonDecoratedOperator","upstream":["produce"]},{"task_id":"flaky","operator":"_PythonDecoratedOperator"},{"task_id":"gather","operator":"_PythonDecoratedOperator","upstream":["double"]},{"task_id":"not_taken","operator":"_PythonDecoratedOperator","upstream":["choose"]},{"task_id":"pickled","operator":"_PythonDecoratedOperator"},{"task_id":"produce","operator":"_PythonDecoratedOperator"},{"task_id":"taken","operator":"_PythonDecoratedOperator","upstream":["choose"]}],"generation_reason":"imported from Airflow''s database"}','bb997e36d70d64fc8cecfb7943b86fdf','99f80e54eb70fd7716b29d471f6496f8',1798866515141433);
INSERT INTO "dag_versions" VALUES(30,'values',0,'{"dag_id":"values","tasks":[{"task_id":"choose","operator":"_BranchPythonDecoratedOperator"},{"task_id":"double","operator":"_PythonDecoratedOperator","upstream":["produce"]},{"task_id":"flaky","operator":"_PythonDecoratedOperator"},{"task_id":"gather","operator":"_PythonDecoratedOperator","upstream":["double"]},{"task_id":"not_taken","operator":"_PythonDecoratedOperator","upstream":["choose"]},{"task_id":"pickled","operator":"_PythonDecoratedOperator"},{"task_id":"produce","operator":"_PythonDecoratedOperator"},{"task_id":"taken","operator":"_PythonDecoratedOperator","upstream":["choose"]}],"generation_reason":"imported from Airflow''s database"}','bb997e36d70d64fc8cecfb7943b86fdf','99f80e54eb70fd7716b29d471f6496f8',1798866515141433);
CREATE TABLE dags (
	dag_id TEXT NOT NULL, 
	path TEXT NOT NULL, 
	version_id INTEGER NOT NULL, 
	is_paused BOOLEAN NOT NULL, 
	is_stale BOOLEAN NOT NULL, 
	is_owned BOOLEAN NOT NULL, 
	parsed_at BIGINT NOT NULL, 
	last_interval TEXT, 
	last_meaning TEXT, 
	next_run_after BIGINT, 
	next_start BIGINT, 
	next_end BIGINT, 
	next_run_id TEXT, 
	last_partition TEXT, 
	next_partition TEXT, 
	schedule_error TEXT, 
	CONSTRAINT dags_pk PRIMARY KEY (dag_id)
);
INSERT INTO "dags" VALUES('daily','sample.py',9,0,0,1,1798866512191404,'{"start":"2024-01-02T00:00:00Z","end":"2024-01-02T00:00:00Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('troubled','sample.py',2,0,0,1,1798866512191404,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('reporting','sample.py',3,0,0,1,1798866512191404,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('pricing','sample.py',4,0,0,1,1798866512191404,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('north','sample.py',5,0,0,1,1798866512191404,'{"start":"2024-01-02T00:00:00Z","end":"2024-01-02T00:00:00Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('regions','sample.py',6,0,0,1,1798866512191404,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('calling_back','sample.py',7,0,0,1,1798866512191404,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('unfinished','sample.py',8,0,0,1,1798866512191404,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('cron_catchup','team.py',10,1,1,0,1798866515091456,'{"start":"2024-01-02T06:00:00Z","end":"2024-01-02T06:00:00Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('cron_latest','team.py',12,1,1,0,1798866515106173,'{"start":"2027-01-01T06:00:00Z","end":"2027-01-01T06:00:00Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('delta_catchup','team.py',14,1,1,0,1798866515111274,'{"start":"2024-01-02T06:00:00Z","end":"2024-01-02T06:00:00Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('delta_latest','team.py',16,1,1,0,1798866515115881,'{"start":"2027-01-01T22:42:19.651279Z","end":"2027-01-01T22:42:19.651279Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('in_flight','team.py',18,1,1,0,1798866515119655,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('left_paused','team.py',20,1,1,0,1798866515127623,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('on_both','team.py',21,1,1,0,1798866515129164,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('on_orders','team.py',22,1,1,0,1798866515130416,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('once','team.py',24,1,1,0,1798866515133676,'{"start":"2024-01-01T00:00:00Z","end":"2024-01-01T00:00:00Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('orders','team.py',26,1,1,0,1798866515136953,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('refunds','team.py',28,1,1,0,1798866515140044,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('values','team.py',29,1,1,0,1798866515141433,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE deadlines (
	deadline_id TEXT NOT NULL, 
	run INTEGER NOT NULL, 
	version_id INTEGER NOT NULL, 
	spec TEXT NOT NULL, 
	due_at BIGINT, 
	missed BOOLEAN NOT NULL, 
	created_at BIGINT NOT NULL, 
	updated_at BIGINT NOT NULL, 
	CONSTRAINT deadlines_pk PRIMARY KEY (deadline_id), 
	CONSTRAINT deadlines_run_fk FOREIGN KEY(run) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "deadlines" VALUES('2b1d1656-575b-4042-bf25-b97670e7cea1',9,2,'{"reference":"FixedDatetimeDeadline","interval":"P0D","at":"2020-01-01T00:00:00Z","callback":"missed"}',1577836800000000,1,1798866512450178,1798866513123593);
INSERT INTO "deadlines" VALUES('a58a6d44-264d-4819-8f3e-7ffa2dedb07f',12,8,'{"reference":"DagRunQueuedAtDeadline","interval":"P36500D","callback":"missed"}',4952466514594149,0,1798866514594149,1798866514594149);
INSERT INTO "deadlines" VALUES('df945f98-472f-4f6e-a7b3-18ae832e44f2',13,8,'{"reference":"DagRunQueuedAtDeadline","interval":"P36500D","callback":"missed"}',4952466514600373,0,1798866514600373,1798866514600373);
CREATE TABLE ended_logins (
	login_id TEXT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	CONSTRAINT ended_logins_pk PRIMARY KEY (login_id)
);
INSERT INTO "ended_logins" VALUES('79749c6251642db5ef507a806656e148',1798952971000000);
CREATE TABLE errands (
	errand_id TEXT NOT NULL, 
	dag_id TEXT, 
	job TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	answer TEXT, 
	CONSTRAINT errands_pk PRIMARY KEY (errand_id), 
	CONSTRAINT errands_dag_id_fk FOREIGN KEY(dag_id) REFERENCES dags (dag_id) ON DELETE CASCADE
);
INSERT INTO "errands" VALUES('08a65fa73d0bcfd95c4adbcf168a178b','calling_back','{"type":"RunCallback","event":"success","reason":"success","run":{"id":11,"dag_id":"calling_back","run_id":"manual__2027-01-02T05:08:34.563439+00:00","run_type":"manual","state":"success","version_id":7,"run_after":"2027-01-02T05:08:34.563439Z","queued_at":"2027-01-02T05:08:34.563439Z","start_date":"2027-01-02T05:08:34.566937Z","end_date":"2027-01-02T05:08:34.566937Z","triggered_by":"rest_api","triggering_user":"admin"},"instance":{"task_id":"t","state":"success","try_number":1,"version_id":7,"operator":"EmptyOperator","pool":"default_pool","queue":"default","queued_at":"2027-01-02T05:08:34.566937Z","start_date":"2027-01-02T05:08:34.566937Z","end_date":"2027-01-02T05:08:34.566937Z"}}',1798866514566937,NULL);
CREATE TABLE favorites (
	username TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	CONSTRAINT favorites_pk PRIMARY KEY (username, dag_id), 
	CONSTRAINT favorites_username_fk FOREIGN KEY(username) REFERENCES users (username) ON DELETE CASCADE, 
	CONSTRAINT favorites_dag_id_fk FOREIGN KEY(dag_id) REFERENCES dags (dag_id) ON DELETE CASCADE
);
INSERT INTO "favorites" VALUES('admin','daily');
CREATE TABLE imported (
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	CONSTRAINT imported_pk PRIMARY KEY (kind, name)
);
INSERT INTO "imported" VALUES('Connection','bare','a4e863dcd8fe7a29beda8431b36794c1');
INSERT INTO "imported" VALUES('Variable','region','1ed9007923194d96c2c755d1f29d03b4');
INSERT INTO "imported" VALUES('Variable','limits','9101afddd9863c505d909a8099102e43');
INSERT INTO "imported" VALUES('Variable','empty','2c883f1675027b5b4ff2eb5d899b9679');
INSERT INTO "imported" VALUES('pool','default_pool','a31576bbbeeece953de4933706665eef');
INSERT INTO "imported" VALUES('pool','reports','d300d01d35d0eba2d114cbcc07667111');
INSERT INTO "imported" VALUES('DAG','cron_catchup','1c28f2eb0958c3d15db1f0f0e7f2b899');
INSERT INTO "imported" VALUES('DAG','cron_latest','1c28f2eb0958c3d15db1f0f0e7f2b899');
INSERT INTO "imported" VALUES('DAG','delta_catchup','1c28f2eb0958c3d15db1f0f0e7f2b899');
INSERT INTO "imported" VALUES('DAG','delta_latest','1c28f2eb0958c3d15db1f0f0e7f2b899');
INSERT INTO "imported" VALUES('DAG','in_flight','1c28f2eb0958c3d15db1f0f0e7f2b899');
INSERT INTO "imported" VALUES('DAG','left_paused','1c28f2eb0958c3d15db1f0f0e7f2b899');
INSERT INTO "imported" VALUES('DAG','on_both','1c28f2eb0958c3d15db1f0f0e7f2b899');
INSERT INTO "imported" VALUES('DAG','on_orders','1c28f2eb0958c3d15db1f0f0e7f2b899');
INSERT INTO "imported" VALUES('DAG','once','1c28f2eb0958c3d15db1f0f0e7f2b899');
INSERT INTO "imported" VALUES('DAG','orders','1c28f2eb0958c3d15db1f0f0e7f2b899');
INSERT INTO "imported" VALUES('DAG','refunds','1c28f2eb0958c3d15db1f0f0e7f2b899');
INSERT INTO "imported" VALUES('DAG','values','1c28f2eb0958c3d15db1f0f0e7f2b899');
CREATE TABLE input_requests (
	run INTEGER NOT NULL, 
	task_id TEXT NOT NULL, 
	map_index INTEGER NOT NULL, 
	try_number INTEGER NOT NULL, 
	question TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	answer TEXT, 
	is_closed BOOLEAN NOT NULL, 
	subject TEXT NOT NULL, 
	body TEXT, 
	responded_at BIGINT, 
	responded_by_user_id TEXT, 
	responded_by_user_name TEXT, 
	CONSTRAINT input_requests_pk PRIMARY KEY (run, task_id, map_index, try_number), 
	CONSTRAINT input_requests_run_fk FOREIGN KEY(run) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "input_requests" VALUES(9,'approved',-1,1,'{"subject":"Ship it?","options":["Approve","Reject"]}',1798866512474625,'{"chosen_options":["Approve"],"params_input":{},"at":"2027-01-02T05:08:32.499080Z","by":{"id":"admin","name":"admin"}}',1,'Ship it?',NULL,1798866512499080,'admin','admin');
INSERT INTO "input_requests" VALUES(12,'asking',-1,1,'{"subject":"Go on?","options":["Approve","Reject"]}',1798866514606685,NULL,0,'Go on?',NULL,NULL,NULL,NULL);
CREATE TABLE leadership (
	fence INTEGER NOT NULL, 
	holder TEXT, 
	renewed_at BIGINT, 
	worker_seen_at BIGINT, 
	has_changes BOOLEAN NOT NULL, 
	CONSTRAINT leadership_pk PRIMARY KEY (fence)
);
INSERT INTO "leadership" VALUES(1,'af05d10e59f0fa5f',1798866514135175,1798866514135175,1);
CREATE TABLE past_tries (
	run INTEGER NOT NULL, 
	task_id TEXT NOT NULL, 
	map_index INTEGER NOT NULL, 
	try_number INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	max_tries INTEGER NOT NULL, 
	version_id INTEGER NOT NULL, 
	operator TEXT NOT NULL, 
	pool TEXT NOT NULL, 
	pool_slots INTEGER NOT NULL, 
	queue TEXT NOT NULL, 
	priority INTEGER NOT NULL, 
	scheduled_at BIGINT, 
	queued_at BIGINT, 
	start_date BIGINT, 
	end_date BIGINT, 
	rendered_map_index TEXT, 
	details TEXT NOT NULL, 
	CONSTRAINT past_tries_pk PRIMARY KEY (run, task_id, map_index, try_number), 
	CONSTRAINT past_tries_run_fk FOREIGN KEY(run) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "past_tries" VALUES(3,'flaky',0,1,'failed',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866511948928,1798866511948928,1798866511948928,1798866511996099,NULL,'{"launch_id":"3-4765e7a8-0-d6ac5d38bbd2765f","worker_id":"host-9383b4028664","due_at":"2027-01-02T05:08:31.996099Z","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 59, in flaky\n    raise ValueError(\"not yet\")\nValueError: not yet"},"hostname":"host","pid":26837,"usage":[0.01,31531008]}');
INSERT INTO "past_tries" VALUES(3,'flaky',1,1,'failed',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866511948928,1798866511948928,1798866511948928,1798866512000578,NULL,'{"launch_id":"3-4765e7a8-1-e86622b8aa46b292","worker_id":"host-9383b4028664","due_at":"2027-01-02T05:08:32.000578Z","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 59, in flaky\n    raise ValueError(\"not yet\")\nValueError: not yet"},"hostname":"host","pid":26838,"usage":[0.01,31535104]}');
INSERT INTO "past_tries" VALUES(4,'flaky',0,1,'failed',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866511976961,1798866511976961,1798866511976961,1798866512006634,NULL,'{"launch_id":"4-4765e7a8-0-b621ae7cc0e8fbe7","worker_id":"host-9383b4028664","due_at":"2027-01-02T05:08:32.006634Z","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 59, in flaky\n    raise ValueError(\"not yet\")\nValueError: not yet"},"hostname":"host","pid":26839,"usage":[0.01,31514624]}');
INSERT INTO "past_tries" VALUES(4,'flaky',1,1,'failed',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866511976961,1798866511976961,1798866511976961,1798866512023405,NULL,'{"launch_id":"4-4765e7a8-1-31a818d20644e327","worker_id":"host-9383b4028664","due_at":"2027-01-02T05:08:32.023405Z","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 59, in flaky\n    raise ValueError(\"not yet\")\nValueError: not yet"},"hostname":"host","pid":26840,"usage":[0.009,31531008]}');
INSERT INTO "past_tries" VALUES(7,'flaky',0,1,'failed',1,9,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866512377395,1798866512377395,1798866512377395,1798866512399615,NULL,'{"launch_id":"7-4765e7a8-0-ce9762757674e232","worker_id":"host-9383b4028664","due_at":"2027-01-02T05:08:32.399615Z","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 59, in flaky\n    raise ValueError(\"not yet\")\nValueError: not yet"},"hostname":"host","pid":26906,"usage":[0.009,31535104]}');
INSERT INTO "past_tries" VALUES(7,'flaky',1,1,'failed',1,9,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866512377395,1798866512377395,1798866512377395,1798866512401328,NULL,'{"launch_id":"7-4765e7a8-1-9f073d270d90bb5b","worker_id":"host-9383b4028664","due_at":"2027-01-02T05:08:32.401328Z","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 59, in flaky\n    raise ValueError(\"not yet\")\nValueError: not yet"},"hostname":"host","pid":26907,"usage":[0.009,31510528]}');
INSERT INTO "past_tries" VALUES(21,'retrying',-1,1,'failed',1,19,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843358024969,1798843358033018,1798843358057811,1798843358272867,NULL,'{"hostname":"worker","pid":2944}');
INSERT INTO "past_tries" VALUES(26,'flaky',-1,1,'failed',1,30,'_PythonDecoratedOperator','reports',1,'default',1,1798843340991894,1798843341003780,1798843341456193,1798843345525206,NULL,'{"hostname":"worker","pid":2831}');
CREATE TABLE pools (
	name TEXT NOT NULL, 
	slots INTEGER NOT NULL, 
	description TEXT, 
	include_deferred BOOLEAN NOT NULL, 
	CONSTRAINT pools_pk PRIMARY KEY (name)
);
INSERT INTO "pools" VALUES('default_pool',64,'Default pool',0);
INSERT INTO "pools" VALUES('narrow',1,'One at a time',0);
INSERT INTO "pools" VALUES('reports',2,'For reports',1);
CREATE TABLE runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	dag_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	run_type TEXT NOT NULL, 
	state TEXT NOT NULL, 
	version_id INTEGER NOT NULL, 
	logical_date BIGINT, 
	data_interval_start BIGINT, 
	data_interval_end BIGINT, 
	run_after BIGINT NOT NULL, 
	not_before BIGINT, 
	queued_at BIGINT, 
	start_date BIGINT, 
	end_date BIGINT, 
	conf TEXT NOT NULL, 
	note TEXT, 
	triggered_by TEXT NOT NULL, 
	triggering_user TEXT, 
	trigger_receipt TEXT, 
	backfill_id INTEGER, 
	clear_number INTEGER NOT NULL, 
	only_tasks TEXT, 
	partition_key TEXT, 
	partition_date BIGINT, 
	CONSTRAINT runs_ended_when_final CHECK ((state IN ('success', 'failed')) = (end_date IS NOT NULL)), 
	CONSTRAINT runs_dag_id_fk FOREIGN KEY(dag_id) REFERENCES dags (dag_id) ON DELETE CASCADE
);
INSERT INTO "runs" VALUES(1,'north','scheduled__2024-01-01T00:00:00+00:00__2024-01-01','scheduled','success',5,NULL,NULL,NULL,1704067200000000,1704067200000000,1798866511782185,1798866511782185,1798866511939393,'{}',NULL,'timetable',NULL,NULL,NULL,0,NULL,'2024-01-01',1704067200000000);
INSERT INTO "runs" VALUES(2,'north','scheduled__2024-01-02T00:00:00+00:00__2024-01-02','scheduled','success',5,NULL,NULL,NULL,1704153600000000,1704153600000000,1798866511782185,1798866511782185,1798866511928682,'{}',NULL,'timetable',NULL,NULL,NULL,0,NULL,'2024-01-02',1704153600000000);
INSERT INTO "runs" VALUES(3,'daily','scheduled__2024-01-01T00:00:00+00:00','scheduled','success',1,1704067200000000,1704067200000000,1704067200000000,1704067200000000,1704067200000000,1798866511782185,1798866511782185,1798866512034510,'{}',NULL,'timetable',NULL,NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(4,'daily','scheduled__2024-01-02T00:00:00+00:00','scheduled','success',1,1704153600000000,1704153600000000,1704153600000000,1704153600000000,1704153600000000,1798866511782185,1798866511782185,1798866512044057,'{}',NULL,'timetable',NULL,NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(5,'reporting','asset_triggered__2027-01-02T05:08:31.948928+00:00_eef4e0d2','asset_triggered','success',3,NULL,NULL,NULL,1798866511948928,1798866511948928,1798866511948928,1798866511948928,1798866511948928,'{}',NULL,'asset',NULL,NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(6,'reporting','asset_triggered__2027-01-02T05:08:31.976961+00:00_e0bb1a1c','asset_triggered','success',3,NULL,NULL,NULL,1798866511976961,1798866511976961,1798866511976961,1798866511976961,1798866511976961,'{}',NULL,'asset',NULL,NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(7,'daily','backfill__2023-12-31T00:00:00+00:00','backfill','success',9,1703980800000000,1703980800000000,1703980800000000,1703980800000000,1703980800000000,1798866512270016,1798866512281665,1798866512419393,'{}',NULL,'backfill','admin',NULL,1,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(8,'reporting','asset_triggered__2027-01-02T05:08:32.377395+00:00_fc3b4be1','asset_triggered','success',3,NULL,NULL,NULL,1798866512377395,1798866512377395,1798866512377395,1798866512377395,1798866512377395,'{}',NULL,'asset',NULL,NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(9,'troubled','manual__2027-01-02T05:08:32.450178+00:00','manual','failed',2,NULL,NULL,NULL,1798866512450178,1798866512450178,1798866512450178,1798866512456076,1798866514468111,'{"why":"ünïcode"}','A note','rest_api','admin',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(10,'regions','asset_triggered__2027-01-02T05:08:34.523302+00:00_2d5cb629','asset_triggered','success',6,NULL,NULL,NULL,1798866514523302,1798866514523302,1798866514523302,1798866514523302,1798866514523302,'{}',NULL,'asset',NULL,NULL,NULL,0,NULL,'2024-01-01',1704067200000000);
INSERT INTO "runs" VALUES(11,'calling_back','manual__2027-01-02T05:08:34.563439+00:00','manual','success',7,NULL,NULL,NULL,1798866514563439,1798866514563439,1798866514563439,1798866514566937,1798866514566937,'{}',NULL,'rest_api','admin',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(12,'unfinished','begun','manual','running',8,NULL,NULL,NULL,1798866514594149,1798866514594149,1798866514594149,1798866514597286,NULL,'{}',NULL,'rest_api','admin',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(13,'unfinished','queued','manual','queued',8,NULL,NULL,NULL,1798866514600373,1798866514600373,1798866514600373,NULL,NULL,'{}',NULL,'rest_api','admin',NULL,NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(14,'cron_catchup','by_hand','manual','success',11,1717200000000000,1798843340317646,1798843340317646,1798843340317646,1798843340317646,1798843340322526,1798843341133227,1798843341244829,'{}',NULL,'cli','airflow','airflow:f62936db9430e744c71455d0a907dd7f',NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(15,'cron_catchup','scheduled__2024-01-01T06:00:00+00:00','scheduled','success',11,1704088800000000,1704088800000000,1704088800000000,1704088800000000,1704088800000000,1798843340915114,1798843340943048,1798843352197010,'{}',NULL,'timetable',NULL,'airflow:4d71a4e595f6a0cb0935894e91c80b07',NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(16,'cron_catchup','scheduled__2024-01-02T06:00:00+00:00','scheduled','success',11,1704175200000000,1704175200000000,1704175200000000,1704175200000000,1704175200000000,1798843341061890,1798843341132156,1798843352184622,'{}',NULL,'timetable',NULL,'airflow:767fa69a1f4dfc6b9ea3a2c0f0b7feb7',NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(17,'cron_latest','scheduled__2027-01-01T06:00:00+00:00','scheduled','success',13,1798783200000000,1798783200000000,1798783200000000,1798783200000000,1798783200000000,1798843340920939,1798843340944967,1798843352200785,'{}',NULL,'timetable',NULL,'airflow:431fa451cd547e7c896e27902d808c02',NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(18,'delta_catchup','scheduled__2024-01-01T00:00:00+00:00','scheduled','success',15,1704067200000000,1704067200000000,1704067200000000,1704067200000000,1704067200000000,1798843340887713,1798843340939432,1798843350912666,'{}',NULL,'timetable',NULL,'airflow:d34794537481014f98a3804ee5fa49c7',NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(19,'delta_catchup','scheduled__2024-01-02T06:00:00+00:00','scheduled','success',15,1704175200000000,1704175200000000,1704175200000000,1704175200000000,1704175200000000,1798843341089349,1798843341132816,1798843352189158,'{}',NULL,'timetable',NULL,'airflow:ea92385535f519b9679e758dd8e2b024',NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(20,'delta_latest','scheduled__2027-01-01T22:42:19.651279+00:00','scheduled','success',17,1798843339651279,1798843339651279,1798843339651279,1798843339651279,1798843339651279,1798843340926584,1798843340946321,1798843352204742,'{}',NULL,'timetable',NULL,'airflow:f7b8fd6f11763f571a02f8eb2eeef114',NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(21,'in_flight','first','manual','queued',19,NULL,NULL,NULL,1798843357415726,1798843357415726,1798843357418662,NULL,NULL,'{}',NULL,'cli','airflow','airflow:aef10259aaf01f1ff5ce974e366cbaab',NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(22,'in_flight','second','manual','queued',19,NULL,NULL,NULL,1798843358590282,1798843358590282,1798843358593111,NULL,NULL,'{}',NULL,'cli','airflow','airflow:335456b8c03a95229665864a4f8e13c6',NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(23,'on_orders','asset_triggered__2027-01-01T22:42:25.847936+00:00_kYqknriF','asset_triggered','success',23,NULL,NULL,NULL,1798843345847936,1798843345847936,1798843346108153,1798843346118816,1798843356975187,'{}',NULL,'asset',NULL,'airflow:bc0c00452428b4b9630708d014f44e53',NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(24,'once','scheduled__2024-01-01T00:00:00+00:00','scheduled','success',25,1704067200000000,1704067200000000,1704067200000000,1704067200000000,1704067200000000,1798843340906630,1798843340941013,1798843352193209,'{}',NULL,'timetable',NULL,'airflow:1755d221db7e01b9b33da402fbb729cb',NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(25,'orders','first','manual','success',27,NULL,NULL,NULL,1798843340241105,1798843340241105,1798843340243951,1798843341131365,1798843346132640,'{}',NULL,'cli','airflow','airflow:96c2ac76d74b8d1ef55e89006bffe8bc',NULL,0,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(26,'values','first','manual','success',30,NULL,NULL,NULL,1798843339978415,1798843339978415,1798843339988259,1798843340948515,1798843356979830,'{"city":"Zürich","sizes":[1,2.5,null,true],"deep":{"a":{}}}','Checked by Zoë','cli','airflow','airflow:8bf0a5a6e3464b641490b80bdd5ee351',NULL,0,NULL,NULL,NULL);
CREATE TABLE schema_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT schema_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "schema_version" VALUES('0001');
CREATE TABLE sources (
	hash TEXT NOT NULL, 
	text TEXT NOT NULL, 
	CONSTRAINT sources_pk PRIMARY KEY (hash)
);
INSERT INTO "sources" VALUES('8ab9b72dea6e19ba21be2f1f6e8a3c08','"""DAGs that leave a row of every kind. Their unfinished work waits for a file called `go` in `$SCRATCH`."""

import os
import time
from datetime import datetime, timedelta
from pathlib import Path

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.providers.standard.sensors.time_delta import TimeDeltaSensor
from airflow.sdk import (
    DAG,
    Asset,
    AssetAlias,
    BaseHook,
    CronPartitionTimetable,
    DeadlineAlert,
    DeadlineReference,
    Param,
    PartitionedAssetTimetable,
    SyncCallback,
    Variable,
    task,
)

SCRATCH = Path(os.environ["SCRATCH"])
AT_ONCE, CENTURY = timedelta(0), timedelta(days=36500)
DAYS = {"start_date": datetime(2024, 1, 1), "end_date": datetime(2024, 1, 2), "catchup": True}
SALES, RATES, NORTH, SOUTH = (Asset(name) for name in ("sales", "rates", "north", "south"))


def hold():
    while not (SCRATCH / "go").exists():
        time.sleep(0.05)


def missed(context):
    print("late")


def called_back(context):
    hold()
    (SCRATCH / "called back").touch()


with DAG("daily", schedule="@daily", tags=["sales", "café"], params={"n": Param(2, type="integer")}, **DAYS):

    @task(depends_on_past=True, outlets=[SALES, AssetAlias("latest")])
    def extract(params, outlet_events, task_state_store, asset_state_store):
        outlet_events[AssetAlias("latest")].add(SALES, extra={"rows": 3})
        task_state_store.set("cursor", {"page": 7})
        asset_state_store[SALES].set("watermark", "2024-01-01")
        return list(range(params["n"]))

    @task(retries=1, retry_delay=AT_ONCE)
    def flaky(n, ti):
        if ti.try_number == 1:
            raise ValueError("not yet")
        return n * 10

    flaky.expand(n=extract())

late = DeadlineAlert(DeadlineReference.FIXED_DATETIME(datetime(2020, 1, 1)), AT_ONCE, SyncCallback(missed))
with DAG("troubled", deadline=late):
    waited = TimeDeltaSensor(task_id="waited", delta=timedelta(seconds=2), deferrable=True)
    waited >> task(lambda: 1 / 0, task_id="divide")() >> EmptyOperator(task_id="never")
    ApprovalOperator(task_id="approved", subject="Ship it?")

with DAG("reporting", schedule=[SALES]):
    EmptyOperator(task_id="t")

with DAG("pricing", schedule=SALES & RATES):
    EmptyOperator(task_id="t")

with DAG("north", schedule=CronPartitionTimetable("0 0 * * *", timezone="UTC", key_format="%Y-%m-%d"), **DAYS):
    task(print, task_id="make", outlets=[NORTH])()

with DAG("regions", schedule=PartitionedAssetTimetable(assets=NORTH & SOUTH)):
    EmptyOperator(task_id="t")

with DAG("calling_back", on_success_callback=called_back):
    EmptyOperator(task_id="t")

distant = DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, CENTURY, SyncCallback(missed))
with DAG("unfinished", max_active_runs=1, deadline=distant):

    @task
    def large():
        return "0123456789" * 6600

    @task
    def last(value):
        return [len(value), Variable.get("région"), BaseHook.get_connection("warehouse").password]

    gate = {"filepath": str(SCRATCH / "go"), "timeout": CENTURY.total_seconds()}
    [
        task(hold, task_id="running", retries=1, retry_delay=AT_ONCE, pool="narrow")(),
        FileSensor(task_id="deferred", deferrable=True, poke_interval=0.2, **gate),
        FileSensor(task_id="rescheduled", mode="reschedule", poke_interval=2, **gate),
        ApprovalOperator(task_id="asking", subject="Go on?"),
    ] >> last(large())
');
INSERT INTO "sources" VALUES('59f69c01b4fedb63131eca86f72ea88e','"""DAGs that leave a row of every kind. Their unfinished work waits for a file called `go` in `$SCRATCH`."""

import os
import time
from datetime import datetime, timedelta
from pathlib import Path

from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.providers.standard.sensors.time_delta import TimeDeltaSensor
from airflow.sdk import (
    DAG,
    Asset,
    AssetAlias,
    BaseHook,
    CronPartitionTimetable,
    DeadlineAlert,
    DeadlineReference,
    Param,
    PartitionedAssetTimetable,
    SyncCallback,
    Variable,
    task,
)

SCRATCH = Path(os.environ["SCRATCH"])
AT_ONCE, CENTURY = timedelta(0), timedelta(days=36500)
DAYS = {"start_date": datetime(2024, 1, 1), "end_date": datetime(2024, 1, 2), "catchup": True}
SALES, RATES, NORTH, SOUTH = (Asset(name) for name in ("sales", "rates", "north", "south"))


def hold():
    while not (SCRATCH / "go").exists():
        time.sleep(0.05)


def missed(context):
    print("late")


def called_back(context):
    hold()
    (SCRATCH / "called back").touch()


with DAG("daily", schedule="@daily", tags=["sales", "café", "edited"], params={"n": Param(2, type="integer")}, **DAYS):

    @task(depends_on_past=True, outlets=[SALES, AssetAlias("latest")])
    def extract(params, outlet_events, task_state_store, asset_state_store):
        outlet_events[AssetAlias("latest")].add(SALES, extra={"rows": 3})
        task_state_store.set("cursor", {"page": 7})
        asset_state_store[SALES].set("watermark", "2024-01-01")
        return list(range(params["n"]))

    @task(retries=1, retry_delay=AT_ONCE)
    def flaky(n, ti):
        if ti.try_number == 1:
            raise ValueError("not yet")
        return n * 10

    flaky.expand(n=extract())

late = DeadlineAlert(DeadlineReference.FIXED_DATETIME(datetime(2020, 1, 1)), AT_ONCE, SyncCallback(missed))
with DAG("troubled", deadline=late):
    waited = TimeDeltaSensor(task_id="waited", delta=timedelta(seconds=2), deferrable=True)
    waited >> task(lambda: 1 / 0, task_id="divide")() >> EmptyOperator(task_id="never")
    ApprovalOperator(task_id="approved", subject="Ship it?")

with DAG("reporting", schedule=[SALES]):
    EmptyOperator(task_id="t")

with DAG("pricing", schedule=SALES & RATES):
    EmptyOperator(task_id="t")

with DAG("north", schedule=CronPartitionTimetable("0 0 * * *", timezone="UTC", key_format="%Y-%m-%d"), **DAYS):
    task(print, task_id="make", outlets=[NORTH])()

with DAG("regions", schedule=PartitionedAssetTimetable(assets=NORTH & SOUTH)):
    EmptyOperator(task_id="t")

with DAG("calling_back", on_success_callback=called_back):
    EmptyOperator(task_id="t")

distant = DeadlineAlert(DeadlineReference.DAGRUN_QUEUED_AT, CENTURY, SyncCallback(missed))
with DAG("unfinished", max_active_runs=1, deadline=distant):

    @task
    def large():
        return "0123456789" * 6600

    @task
    def last(value):
        return [len(value), Variable.get("région"), BaseHook.get_connection("warehouse").password]

    gate = {"filepath": str(SCRATCH / "go"), "timeout": CENTURY.total_seconds()}
    [
        task(hold, task_id="running", retries=1, retry_delay=AT_ONCE, pool="narrow")(),
        FileSensor(task_id="deferred", deferrable=True, poke_interval=0.2, **gate),
        FileSensor(task_id="rescheduled", mode="reschedule", poke_interval=2, **gate),
        ApprovalOperator(task_id="asking", subject="Go on?"),
    ] >> last(large())
');
INSERT INTO "sources" VALUES('99f80e54eb70fd7716b29d471f6496f8','# This version was imported from Airflow''s database, which has its tasks and not its code.
');
CREATE TABLE task_instances (
	run INTEGER NOT NULL, 
	task_id TEXT NOT NULL, 
	map_index INTEGER NOT NULL, 
	try_number INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	max_tries INTEGER NOT NULL, 
	version_id INTEGER NOT NULL, 
	operator TEXT NOT NULL, 
	pool TEXT NOT NULL, 
	pool_slots INTEGER NOT NULL, 
	queue TEXT NOT NULL, 
	priority INTEGER NOT NULL, 
	scheduled_at BIGINT, 
	queued_at BIGINT, 
	start_date BIGINT, 
	end_date BIGINT, 
	rendered_map_index TEXT, 
	details TEXT NOT NULL, 
	rendered_fields TEXT, 
	note TEXT, 
	CONSTRAINT task_instances_pk PRIMARY KEY (run, task_id, map_index), 
	CONSTRAINT task_instances_run_fk FOREIGN KEY(run) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "task_instances" VALUES(1,'make',-1,1,'success',0,5,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866511782185,1798866511782185,1798866511782185,1798866511928597,NULL,'{"launch_id":"1-1acc766e--1-de9a9439a17c52ce","worker_id":"host-9383b4028664","hostname":"host","pid":26834,"usage":[0.008,31199232]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(2,'make',-1,1,'success',0,5,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866511782185,1798866511782185,1798866511782185,1798866511928418,NULL,'{"launch_id":"2-1acc766e--1-df79f145494cff82","worker_id":"host-9383b4028664","hostname":"host","pid":26835,"usage":[0.008,31215616]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(3,'extract',-1,1,'success',0,1,'_PythonDecoratedOperator','default_pool',1,'default',2,1798866511782185,1798866511782185,1798866511782185,1798866511948395,NULL,'{"launch_id":"3-3e5a31de--1-09c53e36738bc14e","worker_id":"host-9383b4028664","length":2,"hostname":"host","pid":26833,"usage":[0.008,31399936]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(4,'extract',-1,1,'success',0,1,'_PythonDecoratedOperator','default_pool',1,'default',2,1798866511948928,1798866511948928,1798866511948928,1798866511976207,NULL,'{"launch_id":"4-3e5a31de--1-db40e5b87f28d750","worker_id":"host-9383b4028664","length":2,"hostname":"host","pid":26836,"usage":[0.008,31272960]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(3,'flaky',0,2,'success',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866511996347,1798866511996347,1798866511996347,1798866512016549,NULL,'{"launch_id":"3-4765e7a8-0-a0b7e944a92d88f0","worker_id":"host-9383b4028664","hostname":"host","pid":26841,"usage":[0.008,31268864]}','{"templates_dict":null,"op_args":[],"op_kwargs":{"n":0}}',NULL);
INSERT INTO "task_instances" VALUES(3,'flaky',1,2,'success',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866512000899,1798866512000899,1798866512000899,1798866512034205,NULL,'{"launch_id":"3-4765e7a8-1-5e54aa3d8f01bc6f","worker_id":"host-9383b4028664","hostname":"host","pid":26842,"usage":[0.009,31268864]}','{"templates_dict":null,"op_args":[],"op_kwargs":{"n":1}}',NULL);
INSERT INTO "task_instances" VALUES(5,'t',-1,1,'success',0,3,'EmptyOperator','default_pool',1,'default',1,NULL,1798866511948928,1798866511948928,1798866511948928,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(4,'flaky',0,2,'success',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866512008436,1798866512008436,1798866512008436,1798866512043765,NULL,'{"launch_id":"4-4765e7a8-0-3f09f46775909b78","worker_id":"host-9383b4028664","hostname":"host","pid":26843,"usage":[0.008,31191040]}','{"templates_dict":null,"op_args":[],"op_kwargs":{"n":0}}',NULL);
INSERT INTO "task_instances" VALUES(4,'flaky',1,2,'success',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866512023653,1798866512023653,1798866512023653,1798866512039154,NULL,'{"launch_id":"4-4765e7a8-1-a4bab58360e1d302","worker_id":"host-9383b4028664","hostname":"host","pid":26844,"usage":[0.009,31141888]}','{"templates_dict":null,"op_args":[],"op_kwargs":{"n":1}}',NULL);
INSERT INTO "task_instances" VALUES(6,'t',-1,1,'success',0,3,'EmptyOperator','default_pool',1,'default',1,NULL,1798866511976961,1798866511976961,1798866511976961,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(7,'extract',-1,1,'success',0,9,'_PythonDecoratedOperator','default_pool',1,'default',2,1798866512281665,1798866512281665,1798866512281665,1798866512376918,NULL,'{"launch_id":"7-3e5a31de--1-46226231d4229494","worker_id":"host-9383b4028664","length":2,"hostname":"host","pid":26905,"usage":[0.008,31105024]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(7,'flaky',0,2,'success',1,9,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866512400332,1798866512400332,1798866512400332,1798866512410885,NULL,'{"launch_id":"7-4765e7a8-0-f82fb208a5e5c5c5","worker_id":"host-9383b4028664","hostname":"host","pid":26908,"usage":[0.008,31137792]}','{"templates_dict":null,"op_args":[],"op_kwargs":{"n":0}}',NULL);
INSERT INTO "task_instances" VALUES(7,'flaky',1,2,'success',1,9,'_PythonDecoratedOperator','default_pool',1,'default',1,1798866512402099,1798866512402099,1798866512402099,1798866512418944,NULL,'{"launch_id":"7-4765e7a8-1-776d2c69845ef835","worker_id":"host-9383b4028664","hostname":"host","pid":26909,"usage":[0.008,31248384]}','{"templates_dict":null,"op_args":[],"op_kwargs":{"n":1}}',NULL);
INSERT INTO "task_instances" VALUES(8,'t',-1,1,'success',0,3,'EmptyOperator','default_pool',1,'default',1,NULL,1798866512377395,1798866512377395,1798866512377395,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(9,'approved',-1,1,'success',0,2,'ApprovalOperator','default_pool',1,'default',1,1798866512499080,1798866512506018,1798866512456076,1798866512518091,NULL,'{"launch_id":"9-7c57d81d--1-bf61c2701b313c3a","worker_id":"host-9383b4028664","hostname":"host","pid":26912,"usage":[0.014,32210944]}','{"subject":"Ship it?","body":null}',NULL);
INSERT INTO "task_instances" VALUES(9,'divide',-1,1,'failed',0,2,'_PythonDecoratedOperator','default_pool',1,'default',2,1798866514459101,1798866514459101,1798866514459101,1798866514467689,NULL,'{"launch_id":"9-839ecd48--1-04ba7f5dfb6bddbf","worker_id":"host-9383b4028664","error":{"type":"ZeroDivisionError","message":"division by zero","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 67, in <lambda>\n    waited >> task(lambda: 1 / 0, task_id=\"divide\")() >> EmptyOperator(task_id=\"never\")\n                           ~~^~~\nZeroDivisionError: division by zero"},"hostname":"host","pid":26950,"usage":[0.007,31133696]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(9,'never',-1,0,'success',0,2,'EmptyOperator','default_pool',1,'default',1,NULL,NULL,1798866514468111,1798866514486799,NULL,'{}',NULL,'Done by hand');
INSERT INTO "task_instances" VALUES(9,'waited',-1,1,'success',0,2,'TimeDeltaSensor','default_pool',1,'default',3,1798866514453599,1798866514453599,1798866512456076,1798866514458797,NULL,'{"launch_id":"9-44348081--1-d89d3de0779b6bc4","worker_id":"host-9383b4028664","hostname":"host","pid":26916,"usage":[0.014,30810112]}','{"delta":"0:00:02"}',NULL);
INSERT INTO "task_instances" VALUES(10,'t',-1,1,'success',0,6,'EmptyOperator','default_pool',1,'default',1,NULL,1798866514523302,1798866514523302,1798866514523302,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(11,'t',-1,1,'success',0,7,'EmptyOperator','default_pool',1,'default',1,NULL,1798866514566937,1798866514566937,1798866514566937,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(12,'asking',-1,1,'awaiting_input',0,8,'ApprovalOperator','default_pool',1,'default',2,1798866514597286,1798866514597286,1798866514597286,NULL,NULL,'{"launch_id":"12-4f91d53c--1-976831d64203f57c","worker_id":"host-9383b4028664","deferral":{"trigger":{"classpath":"","kwargs":"{}"},"method":"execute_complete","kwargs":"{}","awaits_input":true},"hostname":"host","pid":26952,"usage":[0.007,32149504]}','{"subject":"Go on?","body":null}',NULL);
INSERT INTO "task_instances" VALUES(12,'deferred',-1,1,'deferred',0,8,'FileSensor','default_pool',1,'default',2,1798866514597286,1798866514597286,1798866514597286,NULL,NULL,'{"launch_id":"12-a364e89a--1-05edb4628e4d2eb1","worker_id":"host-9383b4028664","due_at":"2126-12-09T05:08:34.620791Z","deferral":{"trigger":{"classpath":"downwind.operators.files._PathTrigger","kwargs":"{\"filepath\":\"<home>/scratch/go\",\"recursive\":false,\"poke_interval\":0.2}"},"method":"execute_complete","kwargs":"{}"},"hostname":"host","pid":26953,"usage":[0.008,30920704]}','{"filepath":"<home>/scratch/go","fs_conn_id":"fs_default"}',NULL);
INSERT INTO "task_instances" VALUES(12,'large',-1,1,'success',0,8,'_PythonDecoratedOperator','default_pool',1,'default',2,1798866514597286,1798866514597286,1798866514597286,1798866514633651,NULL,'{"launch_id":"12-596b29be--1-2882753996308a8b","worker_id":"host-9383b4028664","hostname":"host","pid":26954,"usage":[0.008,31170560]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(12,'last',-1,0,'none',0,8,'_PythonDecoratedOperator','default_pool',1,'default',1,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(12,'rescheduled',-1,1,'up_for_reschedule',0,8,'FileSensor','default_pool',1,'default',2,1798866514597286,1798866514597286,1798866514597286,1798866514636229,NULL,'{"launch_id":"12-aee6d80d--1-adba369bf948a7ab","worker_id":"host-9383b4028664","due_at":"2027-01-02T05:08:36.635393Z","first_poke_at":"2027-01-02T05:08:34.597286Z","reschedules":1,"hostname":"host","pid":26955,"usage":[0.007,30773248]}','{"filepath":"<home>/scratch/go","fs_conn_id":"fs_default"}',NULL);
INSERT INTO "task_instances" VALUES(12,'running',-1,1,'running',1,8,'_PythonDecoratedOperator','narrow',1,'default',2,1798866514597286,1798866514597286,1798866514597286,NULL,NULL,'{"launch_id":"12-2f21896f--1-7975e8b806cb4e24","worker_id":"host-9383b4028664"}',NULL,NULL);
INSERT INTO "task_instances" VALUES(13,'asking',-1,0,'none',0,8,'ApprovalOperator','default_pool',1,'default',2,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(13,'deferred',-1,0,'none',0,8,'FileSensor','default_pool',1,'default',2,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(13,'large',-1,0,'none',0,8,'_PythonDecoratedOperator','default_pool',1,'default',2,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(13,'last',-1,0,'none',0,8,'_PythonDecoratedOperator','default_pool',1,'default',1,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(13,'rescheduled',-1,0,'none',0,8,'FileSensor','default_pool',1,'default',2,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(13,'running',-1,0,'none',1,8,'_PythonDecoratedOperator','narrow',1,'default',2,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(15,'work',-1,1,'success',0,11,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843340969296,1798843341417784,1798843350731051,1798843351056320,NULL,'{"hostname":"worker","pid":2861}',NULL,NULL);
INSERT INTO "task_instances" VALUES(16,'work',-1,1,'success',0,11,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843341171899,1798843341744913,1798843350797872,1798843351203859,NULL,'{"hostname":"worker","pid":2862}',NULL,NULL);
INSERT INTO "task_instances" VALUES(17,'work',-1,1,'success',0,13,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843340972283,1798843341744913,1798843351151877,1798843351452229,NULL,'{"hostname":"worker","pid":2864}',NULL,NULL);
INSERT INTO "task_instances" VALUES(18,'work',-1,1,'success',0,15,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843340962094,1798843341417784,1798843350587404,1798843350708997,NULL,'{"hostname":"worker","pid":2858}',NULL,NULL);
INSERT INTO "task_instances" VALUES(19,'work',-1,1,'success',0,15,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843341192133,1798843341744913,1798843350905497,1798843351322846,NULL,'{"hostname":"worker","pid":2863}',NULL,NULL);
INSERT INTO "task_instances" VALUES(20,'work',-1,1,'success',0,17,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843340975405,1798843341744913,1798843351288050,1798843351537417,NULL,'{"hostname":"worker","pid":2866}',NULL,NULL);
INSERT INTO "task_instances" VALUES(21,'work',-1,1,'success',0,19,'_PythonDecoratedOperator','default_pool',1,'default',3,1798843358024969,1798843358033018,1798843358051932,1798843358223700,NULL,'{"hostname":"worker","pid":2943}',NULL,NULL);
INSERT INTO "task_instances" VALUES(21,'slow',-1,1,'failed',3,19,'_PythonDecoratedOperator','default_pool',1,'default',2,1798843358799689,1798843358807566,1798843358824048,1798866515121590,NULL,'{"error":{"type":"Interrupted","message":"It was under way in Airflow when it was imported, so its outcome is unknown."},"hostname":"worker","pid":2947}',NULL,NULL);
INSERT INTO "task_instances" VALUES(21,'after',-1,0,'none',0,19,'_PythonDecoratedOperator','default_pool',1,'default',1,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(21,'retrying',-1,1,'up_for_retry',1,19,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843358024969,1798843358033018,1798843358057811,1798843358272867,NULL,'{"due_at":"2027-01-02T05:08:35.121590Z","hostname":"worker","pid":2944}',NULL,NULL);
INSERT INTO "task_instances" VALUES(21,'sensor',-1,1,'up_for_reschedule',0,19,'PythonSensor','default_pool',1,'default',1,1798843358024969,1798843358033018,1798843358264921,1798843358377636,NULL,'{"due_at":"2027-01-02T05:08:35.121590Z","first_poke_at":"2027-01-01T22:42:38.264921Z","hostname":"worker","pid":2945}',NULL,NULL);
INSERT INTO "task_instances" VALUES(22,'work',-1,0,'none',0,19,'_PythonDecoratedOperator','default_pool',1,'default',3,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(22,'slow',-1,0,'none',3,19,'_PythonDecoratedOperator','default_pool',1,'default',2,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(22,'after',-1,0,'none',0,19,'_PythonDecoratedOperator','default_pool',1,'default',1,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(22,'retrying',-1,0,'none',1,19,'_PythonDecoratedOperator','default_pool',1,'default',1,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(22,'sensor',-1,0,'none',0,19,'PythonSensor','default_pool',1,'default',1,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(23,'work',-1,1,'success',0,23,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843346124611,1798843346197280,1798843356221801,1798843356340394,NULL,'{"hostname":"worker","pid":2935}',NULL,NULL);
INSERT INTO "task_instances" VALUES(24,'work',-1,1,'success',0,25,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843340966117,1798843341417784,1798843350702598,1798843351154285,NULL,'{"hostname":"worker","pid":2860}',NULL,NULL);
INSERT INTO "task_instances" VALUES(25,'work',-1,1,'success',0,27,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843341212005,1798843341417784,1798843345624036,1798843345820507,NULL,'{"hostname":"worker","pid":2846}',NULL,NULL);
INSERT INTO "task_instances" VALUES(26,'produce',-1,1,'success',0,30,'_PythonDecoratedOperator','default_pool',1,'default',3,1798843340991894,1798843341003780,1798843341479133,1798843345500618,NULL,'{"length":2,"hostname":"worker","pid":2830}',NULL,NULL);
INSERT INTO "task_instances" VALUES(26,'double',0,1,'success',0,30,'_PythonDecoratedOperator','default_pool',1,'default',2,1798843346185638,1798843346197280,1798843351389118,1798843351635997,NULL,'{"length":1,"hostname":"worker","pid":2867}',NULL,NULL);
INSERT INTO "task_instances" VALUES(26,'gather',-1,1,'success',0,30,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843352209989,1798843352220012,1798843356670143,1798843356843367,NULL,'{"hostname":"worker","pid":2939}',NULL,NULL);
INSERT INTO "task_instances" VALUES(26,'pickled',-1,1,'success',0,30,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843340991894,1798843341003780,1798843341426040,1798843345659592,NULL,'{"hostname":"worker","pid":2828}',NULL,NULL);
INSERT INTO "task_instances" VALUES(26,'flaky',-1,2,'success',1,30,'_PythonDecoratedOperator','reports',1,'default',1,1798843346185638,1798843346197280,1798843356361737,1798843356468023,NULL,'{"hostname":"worker","pid":2936}',NULL,'Known to be flaky');
INSERT INTO "task_instances" VALUES(26,'choose',-1,1,'success',0,30,'_BranchPythonDecoratedOperator','default_pool',1,'default',3,1798843340991894,1798843341003780,1798843341440001,1798843345631448,NULL,'{"skips":["not_taken"],"hostname":"worker","pid":2829}',NULL,NULL);
INSERT INTO "task_instances" VALUES(26,'taken',-1,1,'success',0,30,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843346185638,1798843346266620,1798843356497281,1798843356619423,NULL,'{"hostname":"worker","pid":2937}',NULL,NULL);
INSERT INTO "task_instances" VALUES(26,'not_taken',-1,0,'skipped',0,30,'_PythonDecoratedOperator','default_pool',1,'default',1,NULL,NULL,1798843345614418,1798843345614418,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(26,'double',1,1,'success',0,30,'_PythonDecoratedOperator','default_pool',1,'default',2,1798843346185638,1798843346197280,1798843351570906,1798843351713148,NULL,'{"length":1,"hostname":"worker","pid":2868}',NULL,NULL);
CREATE TABLE task_state (
	run INTEGER NOT NULL, 
	task_id TEXT NOT NULL, 
	map_index INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	updated_at BIGINT NOT NULL, 
	expires_at BIGINT, 
	CONSTRAINT task_state_pk PRIMARY KEY (run, task_id, map_index, "key"), 
	CONSTRAINT task_state_run_fk FOREIGN KEY(run) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "task_state" VALUES(3,'extract',-1,'cursor','{"page": 7}',1798866511921583,1801458511920765);
INSERT INTO "task_state" VALUES(4,'extract',-1,'cursor','{"page": 7}',1798866511966800,1801458511966224);
INSERT INTO "task_state" VALUES(7,'extract',-1,'cursor','{"page": 7}',1798866512371986,1801458512371211);
CREATE TABLE transitions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	run INTEGER NOT NULL, 
	task_id TEXT, 
	map_index INTEGER NOT NULL, 
	try_number INTEGER NOT NULL, 
	old TEXT NOT NULL, 
	new TEXT NOT NULL, 
	cause TEXT NOT NULL, 
	at BIGINT NOT NULL
);
INSERT INTO "transitions" VALUES(1,1,NULL,-1,0,'none','queued','it was triggered by timetable',1798866511782185);
INSERT INTO "transitions" VALUES(2,1,NULL,-1,0,'queued','running','there was room for it',1798866511782185);
INSERT INTO "transitions" VALUES(3,2,NULL,-1,0,'none','queued','it was triggered by timetable',1798866511782185);
INSERT INTO "transitions" VALUES(4,2,NULL,-1,0,'queued','running','there was room for it',1798866511782185);
INSERT INTO "transitions" VALUES(5,3,NULL,-1,0,'none','queued','it was triggered by timetable',1798866511782185);
INSERT INTO "transitions" VALUES(6,3,NULL,-1,0,'queued','running','there was room for it',1798866511782185);
INSERT INTO "transitions" VALUES(7,4,NULL,-1,0,'none','queued','it was triggered by timetable',1798866511782185);
INSERT INTO "transitions" VALUES(8,4,NULL,-1,0,'queued','running','there was room for it',1798866511782185);
INSERT INTO "transitions" VALUES(9,3,'extract',-1,0,'none','scheduled','its dependencies are met',1798866511782185);
INSERT INTO "transitions" VALUES(10,2,'make',-1,0,'none','scheduled','its dependencies are met',1798866511782185);
INSERT INTO "transitions" VALUES(11,1,'make',-1,0,'none','scheduled','its dependencies are met',1798866511782185);
INSERT INTO "transitions" VALUES(12,3,'extract',-1,1,'scheduled','running','a slot was free',1798866511782185);
INSERT INTO "transitions" VALUES(13,1,'make',-1,1,'scheduled','running','a slot was free',1798866511782185);
INSERT INTO "transitions" VALUES(14,2,'make',-1,1,'scheduled','running','a slot was free',1798866511782185);
INSERT INTO "transitions" VALUES(15,2,'make',-1,1,'running','success','it succeeded',1798866511928418);
INSERT INTO "transitions" VALUES(16,2,NULL,-1,0,'running','success','success',1798866511928682);
INSERT INTO "transitions" VALUES(17,1,'make',-1,1,'running','success','it succeeded',1798866511928597);
INSERT INTO "transitions" VALUES(18,1,NULL,-1,0,'running','success','success',1798866511939393);
INSERT INTO "transitions" VALUES(19,3,'extract',-1,1,'running','success','it succeeded',1798866511948395);
INSERT INTO "transitions" VALUES(20,4,'extract',-1,0,'none','scheduled','its dependencies are met',1798866511948928);
INSERT INTO "transitions" VALUES(21,3,'flaky',0,0,'none','scheduled','its dependencies are met',1798866511948928);
INSERT INTO "transitions" VALUES(22,3,'flaky',1,0,'none','scheduled','its dependencies are met',1798866511948928);
INSERT INTO "transitions" VALUES(23,5,NULL,-1,0,'none','queued','it was triggered by asset',1798866511948928);
INSERT INTO "transitions" VALUES(24,5,NULL,-1,0,'queued','running','there was room for it',1798866511948928);
INSERT INTO "transitions" VALUES(25,5,'t',-1,1,'none','success','it has nothing to do',1798866511948928);
INSERT INTO "transitions" VALUES(26,5,NULL,-1,0,'running','success','success',1798866511948928);
INSERT INTO "transitions" VALUES(27,4,'extract',-1,1,'scheduled','running','a slot was free',1798866511948928);
INSERT INTO "transitions" VALUES(28,3,'flaky',0,1,'scheduled','running','a slot was free',1798866511948928);
INSERT INTO "transitions" VALUES(29,3,'flaky',1,1,'scheduled','running','a slot was free',1798866511948928);
INSERT INTO "transitions" VALUES(30,4,'extract',-1,1,'running','success','it succeeded',1798866511976207);
INSERT INTO "transitions" VALUES(31,4,'flaky',0,0,'none','scheduled','its dependencies are met',1798866511976961);
INSERT INTO "transitions" VALUES(32,4,'flaky',1,0,'none','scheduled','its dependencies are met',1798866511976961);
INSERT INTO "transitions" VALUES(33,6,NULL,-1,0,'none','queued','it was triggered by asset',1798866511976961);
INSERT INTO "transitions" VALUES(34,6,NULL,-1,0,'queued','running','there was room for it',1798866511976961);
INSERT INTO "transitions" VALUES(35,6,'t',-1,1,'none','success','it has nothing to do',1798866511976961);
INSERT INTO "transitions" VALUES(36,6,NULL,-1,0,'running','success','success',1798866511976961);
INSERT INTO "transitions" VALUES(37,4,'flaky',0,1,'scheduled','running','a slot was free',1798866511976961);
INSERT INTO "transitions" VALUES(38,4,'flaky',1,1,'scheduled','running','a slot was free',1798866511976961);
INSERT INTO "transitions" VALUES(39,3,'flaky',0,1,'running','up_for_retry','ValueError: not yet',1798866511996099);
INSERT INTO "transitions" VALUES(40,3,'flaky',0,1,'up_for_retry','scheduled','its retry is due',1798866511996347);
INSERT INTO "transitions" VALUES(41,3,'flaky',0,2,'scheduled','running','a slot was free',1798866511996347);
INSERT INTO "transitions" VALUES(42,3,'flaky',1,1,'running','up_for_retry','ValueError: not yet',1798866512000578);
INSERT INTO "transitions" VALUES(43,3,'flaky',1,1,'up_for_retry','scheduled','its retry is due',1798866512000899);
INSERT INTO "transitions" VALUES(44,3,'flaky',1,2,'scheduled','running','a slot was free',1798866512000899);
INSERT INTO "transitions" VALUES(45,4,'flaky',0,1,'running','up_for_retry','ValueError: not yet',1798866512006634);
INSERT INTO "transitions" VALUES(46,4,'flaky',0,1,'up_for_retry','scheduled','its retry is due',1798866512008436);
INSERT INTO "transitions" VALUES(47,4,'flaky',0,2,'scheduled','running','a slot was free',1798866512008436);
INSERT INTO "transitions" VALUES(48,3,'flaky',0,2,'running','success','it succeeded',1798866512016549);
INSERT INTO "transitions" VALUES(49,4,'flaky',1,1,'running','up_for_retry','ValueError: not yet',1798866512023405);
INSERT INTO "transitions" VALUES(50,4,'flaky',1,1,'up_for_retry','scheduled','its retry is due',1798866512023653);
INSERT INTO "transitions" VALUES(51,4,'flaky',1,2,'scheduled','running','a slot was free',1798866512023653);
INSERT INTO "transitions" VALUES(52,3,'flaky',1,2,'running','success','it succeeded',1798866512034205);
INSERT INTO "transitions" VALUES(53,3,NULL,-1,0,'running','success','success',1798866512034510);
INSERT INTO "transitions" VALUES(54,4,'flaky',1,2,'running','success','it succeeded',1798866512039154);
INSERT INTO "transitions" VALUES(55,4,'flaky',0,2,'running','success','it succeeded',1798866512043765);
INSERT INTO "transitions" VALUES(56,4,NULL,-1,0,'running','success','success',1798866512044057);
INSERT INTO "transitions" VALUES(57,7,NULL,-1,0,'none','queued','it was triggered by admin',1798866512270016);
INSERT INTO "transitions" VALUES(58,7,NULL,-1,0,'queued','running','there was room for it',1798866512281665);
INSERT INTO "transitions" VALUES(59,7,'extract',-1,0,'none','scheduled','its dependencies are met',1798866512281665);
INSERT INTO "transitions" VALUES(60,7,'extract',-1,1,'scheduled','running','a slot was free',1798866512281665);
INSERT INTO "transitions" VALUES(61,7,'extract',-1,1,'running','success','it succeeded',1798866512376918);
INSERT INTO "transitions" VALUES(62,7,'flaky',0,0,'none','scheduled','its dependencies are met',1798866512377395);
INSERT INTO "transitions" VALUES(63,7,'flaky',1,0,'none','scheduled','its dependencies are met',1798866512377395);
INSERT INTO "transitions" VALUES(64,8,NULL,-1,0,'none','queued','it was triggered by asset',1798866512377395);
INSERT INTO "transitions" VALUES(65,8,NULL,-1,0,'queued','running','there was room for it',1798866512377395);
INSERT INTO "transitions" VALUES(66,8,'t',-1,1,'none','success','it has nothing to do',1798866512377395);
INSERT INTO "transitions" VALUES(67,8,NULL,-1,0,'running','success','success',1798866512377395);
INSERT INTO "transitions" VALUES(68,7,'flaky',0,1,'scheduled','running','a slot was free',1798866512377395);
INSERT INTO "transitions" VALUES(69,7,'flaky',1,1,'scheduled','running','a slot was free',1798866512377395);
INSERT INTO "transitions" VALUES(70,7,'flaky',0,1,'running','up_for_retry','ValueError: not yet',1798866512399615);
INSERT INTO "transitions" VALUES(71,7,'flaky',0,1,'up_for_retry','scheduled','its retry is due',1798866512400332);
INSERT INTO "transitions" VALUES(72,7,'flaky',0,2,'scheduled','running','a slot was free',1798866512400332);
INSERT INTO "transitions" VALUES(73,7,'flaky',1,1,'running','up_for_retry','ValueError: not yet',1798866512401328);
INSERT INTO "transitions" VALUES(74,7,'flaky',1,1,'up_for_retry','scheduled','its retry is due',1798866512402099);
INSERT INTO "transitions" VALUES(75,7,'flaky',1,2,'scheduled','running','a slot was free',1798866512402099);
INSERT INTO "transitions" VALUES(76,7,'flaky',0,2,'running','success','it succeeded',1798866512410885);
INSERT INTO "transitions" VALUES(77,7,'flaky',1,2,'running','success','it succeeded',1798866512418944);
INSERT INTO "transitions" VALUES(78,7,NULL,-1,0,'running','success','success',1798866512419393);
INSERT INTO "transitions" VALUES(79,9,NULL,-1,0,'none','queued','it was triggered by admin',1798866512450178);
INSERT INTO "transitions" VALUES(80,9,NULL,-1,0,'queued','running','there was room for it',1798866512456076);
INSERT INTO "transitions" VALUES(81,9,'approved',-1,0,'none','scheduled','its dependencies are met',1798866512456076);
INSERT INTO "transitions" VALUES(82,9,'waited',-1,0,'none','scheduled','its dependencies are met',1798866512456076);
INSERT INTO "transitions" VALUES(83,9,'waited',-1,1,'scheduled','running','a slot was free',1798866512456076);
INSERT INTO "transitions" VALUES(84,9,'approved',-1,1,'scheduled','running','a slot was free',1798866512456076);
INSERT INTO "transitions" VALUES(85,9,'waited',-1,1,'running','deferred','it waits for downwind.operators.clock.DateTimeTrigger',1798866512464308);
INSERT INTO "transitions" VALUES(86,9,'approved',-1,1,'running','awaiting_input','it waits for a person''s answer',1798866512481124);
INSERT INTO "transitions" VALUES(87,9,'approved',-1,1,'awaiting_input','scheduled','admin answered',1798866512499080);
INSERT INTO "transitions" VALUES(88,9,'approved',-1,1,'scheduled','running','it resumes',1798866512506018);
INSERT INTO "transitions" VALUES(89,9,'approved',-1,1,'running','success','it succeeded',1798866512518091);
INSERT INTO "transitions" VALUES(90,9,'waited',-1,1,'deferred','scheduled','its trigger fired',1798866514453599);
INSERT INTO "transitions" VALUES(91,9,'waited',-1,1,'scheduled','running','it resumes',1798866514453599);
INSERT INTO "transitions" VALUES(92,9,'waited',-1,1,'running','success','it succeeded',1798866514458797);
INSERT INTO "transitions" VALUES(93,9,'divide',-1,0,'none','scheduled','its dependencies are met',1798866514459101);
INSERT INTO "transitions" VALUES(94,9,'divide',-1,1,'scheduled','running','a slot was free',1798866514459101);
INSERT INTO "transitions" VALUES(95,9,'divide',-1,1,'running','failed','ZeroDivisionError: division by zero',1798866514467689);
INSERT INTO "transitions" VALUES(96,9,'never',-1,0,'none','upstream_failed','its trigger rule all_success cannot be met (upstream: 1 failed)',1798866514468111);
INSERT INTO "transitions" VALUES(97,9,NULL,-1,0,'running','failed','task_failure',1798866514468111);
INSERT INTO "transitions" VALUES(98,9,'never',-1,0,'upstream_failed','success','admin marked it',1798866514486799);
INSERT INTO "transitions" VALUES(99,10,NULL,-1,0,'none','queued','it was triggered by asset',1798866514523302);
INSERT INTO "transitions" VALUES(100,10,NULL,-1,0,'queued','running','there was room for it',1798866514523302);
INSERT INTO "transitions" VALUES(101,10,'t',-1,1,'none','success','it has nothing to do',1798866514523302);
INSERT INTO "transitions" VALUES(102,10,NULL,-1,0,'running','success','success',1798866514523302);
INSERT INTO "transitions" VALUES(103,11,NULL,-1,0,'none','queued','it was triggered by admin',1798866514563439);
INSERT INTO "transitions" VALUES(104,11,NULL,-1,0,'queued','running','there was room for it',1798866514566937);
INSERT INTO "transitions" VALUES(105,11,'t',-1,1,'none','success','it has nothing to do',1798866514566937);
INSERT INTO "transitions" VALUES(106,11,NULL,-1,0,'running','success','success',1798866514566937);
INSERT INTO "transitions" VALUES(107,12,NULL,-1,0,'none','queued','it was triggered by admin',1798866514594149);
INSERT INTO "transitions" VALUES(108,12,NULL,-1,0,'queued','running','there was room for it',1798866514597286);
INSERT INTO "transitions" VALUES(109,12,'asking',-1,0,'none','scheduled','its dependencies are met',1798866514597286);
INSERT INTO "transitions" VALUES(110,12,'deferred',-1,0,'none','scheduled','its dependencies are met',1798866514597286);
INSERT INTO "transitions" VALUES(111,12,'large',-1,0,'none','scheduled','its dependencies are met',1798866514597286);
INSERT INTO "transitions" VALUES(112,12,'rescheduled',-1,0,'none','scheduled','its dependencies are met',1798866514597286);
INSERT INTO "transitions" VALUES(113,12,'running',-1,0,'none','scheduled','its dependencies are met',1798866514597286);
INSERT INTO "transitions" VALUES(114,12,'asking',-1,1,'scheduled','running','a slot was free',1798866514597286);
INSERT INTO "transitions" VALUES(115,12,'deferred',-1,1,'scheduled','running','a slot was free',1798866514597286);
INSERT INTO "transitions" VALUES(116,12,'large',-1,1,'scheduled','running','a slot was free',1798866514597286);
INSERT INTO "transitions" VALUES(117,12,'rescheduled',-1,1,'scheduled','running','a slot was free',1798866514597286);
INSERT INTO "transitions" VALUES(118,12,'running',-1,1,'scheduled','running','a slot was free',1798866514597286);
INSERT INTO "transitions" VALUES(119,13,NULL,-1,0,'none','queued','it was triggered by admin',1798866514600373);
INSERT INTO "transitions" VALUES(120,12,'asking',-1,1,'running','awaiting_input','it waits for a person''s answer',1798866514617291);
INSERT INTO "transitions" VALUES(121,12,'deferred',-1,1,'running','deferred','it waits for downwind.operators.files._PathTrigger',1798866514621302);
INSERT INTO "transitions" VALUES(122,12,'large',-1,1,'running','success','it succeeded',1798866514633651);
INSERT INTO "transitions" VALUES(123,12,'rescheduled',-1,1,'running','up_for_reschedule','its condition is not met yet',1798866514636229);
CREATE TABLE users (
	username TEXT NOT NULL, 
	password_hash TEXT, 
	roles TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	identity TEXT, 
	CONSTRAINT users_pk PRIMARY KEY (username), 
	CONSTRAINT users_identity_unique UNIQUE (identity)
);
INSERT INTO "users" VALUES('admin','$argon2id$v=19$m=19456,t=2,p=1$XaQaGtQGxDGYfViHFRrGXg$xhCg4xHteeaNEwbsO1kbs4I8+xpPptoXlGbM26STIsU','["Admin"]','55403f8c0318b238',NULL);
INSERT INTO "users" VALUES('reader','$argon2id$v=19$m=19456,t=2,p=1$Y0yh1PD7DaxeVB+05aReHA$PfV6tUfJngz0cKRqWA4XTyWm7ySqSERqXH2uiYDLbHU','["Viewer"]','4085536b388bbe3c',NULL);
CREATE TABLE variables (
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	description TEXT, 
	CONSTRAINT variables_pk PRIMARY KEY ("key")
);
INSERT INTO "variables" VALUES('région','gAAAAABrOIZPJ2KKpsfWi_XFrpW4m0S4yaCCql1FCkcFpLWk-EuUdhCV3ZPTXIKAL-QYQbZ0-BrZ8jaCZw0xOhUh8KMRplV65Q==','Two
lines');
INSERT INTO "variables" VALUES('region','gAAAAABrOIZTtvEMUdO-NAutRUUB7dhNUGMw3R3AJ2g22p-hpAxUnDzKGM-SDPv197VqsHgHDyPhhibYFg5oSxNPaWZmQPxuQA==','Where we sell');
INSERT INTO "variables" VALUES('limits','gAAAAABrOIZT67JPlzgH7xsE0JuwfTl_PjZdfygBIBRr5alCFlZuVvGgDlW7vuAWILtMtmT_yNeBVuurbgkqocZGpkWuwxoi6A==',NULL);
INSERT INTO "variables" VALUES('empty','gAAAAABrOIZTOSditIFiYcXt-SCqI2ZdMcIa-vpWyiXdq-USBf16ne94JLFmHi88PIrYGZj4ziUWfrXbYa8rrmryGSzpMRYHug==',NULL);
CREATE TABLE xcoms (
	run INTEGER NOT NULL, 
	task_id TEXT NOT NULL, 
	map_index INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	text TEXT NOT NULL, 
	file TEXT, 
	timestamp BIGINT NOT NULL, 
	CONSTRAINT xcoms_pk PRIMARY KEY (run, task_id, map_index, "key"), 
	CONSTRAINT xcoms_run_fk FOREIGN KEY(run) REFERENCES runs (id) ON DELETE CASCADE
);
INSERT INTO "xcoms" VALUES(3,'extract',-1,'return_value','[0,1]',NULL,1798866511948928);
INSERT INTO "xcoms" VALUES(4,'extract',-1,'return_value','[0,1]',NULL,1798866511976961);
INSERT INTO "xcoms" VALUES(3,'flaky',0,'return_value','0',NULL,1798866512016788);
INSERT INTO "xcoms" VALUES(3,'flaky',1,'return_value','10',NULL,1798866512034510);
INSERT INTO "xcoms" VALUES(4,'flaky',1,'return_value','10',NULL,1798866512040115);
INSERT INTO "xcoms" VALUES(4,'flaky',0,'return_value','0',NULL,1798866512044057);
INSERT INTO "xcoms" VALUES(7,'extract',-1,'return_value','[0,1]',NULL,1798866512377395);
INSERT INTO "xcoms" VALUES(7,'flaky',0,'return_value','0',NULL,1798866512411125);
INSERT INTO "xcoms" VALUES(7,'flaky',1,'return_value','10',NULL,1798866512419393);
INSERT INTO "xcoms" VALUES(9,'approved',-1,'return_value','{"chosen_options":["Approve"],"params_input":{},"responded_at":{"__classname__":"datetime.datetime","__version__":2,"__data__":{"timestamp":1798866512.49908,"tz":{"__classname__":"builtins.tuple","__version__":1,"__data__":["UTC","pendulum.tz.timezone.Timezone",1,true]}}},"responded_by_user":{"id":"admin","name":"admin"}}',NULL,1798866512518423);
INSERT INTO "xcoms" VALUES(12,'large',-1,'return_value','','f195a6f192606af3bffab35a1946c4b8.json',1798866514634157);
INSERT INTO "xcoms" VALUES(15,'work',-1,'return_value','"done"',NULL,1798843351045355);
INSERT INTO "xcoms" VALUES(16,'work',-1,'return_value','"done"',NULL,1798843351195518);
INSERT INTO "xcoms" VALUES(17,'work',-1,'return_value','"done"',NULL,1798843351442661);
INSERT INTO "xcoms" VALUES(18,'work',-1,'return_value','"done"',NULL,1798843350700158);
INSERT INTO "xcoms" VALUES(19,'work',-1,'return_value','"done"',NULL,1798843351313216);
INSERT INTO "xcoms" VALUES(20,'work',-1,'return_value','"done"',NULL,1798843351530075);
INSERT INTO "xcoms" VALUES(21,'work',-1,'return_value','"done"',NULL,1798843358215642);
INSERT INTO "xcoms" VALUES(23,'work',-1,'return_value','"done"',NULL,1798843356337564);
INSERT INTO "xcoms" VALUES(24,'work',-1,'return_value','"done"',NULL,1798843351138640);
INSERT INTO "xcoms" VALUES(25,'work',-1,'return_value','"done"',NULL,1798843345817737);
INSERT INTO "xcoms" VALUES(26,'produce',-1,'when','{"__classname__": "datetime.datetime", "__version__": 2, "__data__": {"timestamp": 1704067200.0, "tz": {"__classname__": "builtins.tuple", "__version__": 1, "__data__": ["UTC", "pendulum.tz.timezone.FixedTimezone", 1, true]}}}',NULL,1798843345404530);
INSERT INTO "xcoms" VALUES(26,'produce',-1,'price','{"__classname__": "decimal.Decimal", "__version__": 1, "__data__": 1.5}',NULL,1798843345426122);
INSERT INTO "xcoms" VALUES(26,'produce',-1,'text','"{\"city\": \"Z\u00fcrich\"}"',NULL,1798843345440204);
INSERT INTO "xcoms" VALUES(26,'produce',-1,'number_as_text','"42"',NULL,1798843345462339);
INSERT INTO "xcoms" VALUES(26,'produce',-1,'return_value','[1, 2]',NULL,1798843345497173);
INSERT INTO "xcoms" VALUES(26,'choose',-1,'skipmixin_key','{"followed": ["taken"]}',NULL,1798843345590443);
INSERT INTO "xcoms" VALUES(26,'pickled',-1,'plain','{"rows": [1, 2.5, null]}',NULL,1798843345630162);
INSERT INTO "xcoms" VALUES(26,'pickled',-1,'object','{"__classname__": "decimal.Decimal", "__version__": 1, "__data__": 2.5}',NULL,1798843345652183);
INSERT INTO "xcoms" VALUES(26,'double',0,'return_value','2',NULL,1798843351630590);
INSERT INTO "xcoms" VALUES(26,'double',1,'return_value','4',NULL,1798843351707970);
INSERT INTO "xcoms" VALUES(26,'taken',-1,'return_value','"done"',NULL,1798843356616805);
INSERT INTO "xcoms" VALUES(26,'gather',-1,'return_value','[6, "2024-01-01 00:00:00+00:00", "1.5", "{\"city\": \"Z\u00fcrich\"}", "42", "str"]',NULL,1798843356840741);
CREATE INDEX dags_by_path ON dags (path);
CREATE INDEX transitions_by_run ON transitions (run);
CREATE INDEX alerts_by_destination ON alerts (destination);
CREATE INDEX assets_by_uri ON assets (uri);
CREATE UNIQUE INDEX assets_by_name_uri ON assets (name, uri);
CREATE INDEX audit_log_by_dag_id ON audit_log (dag_id);
CREATE INDEX audit_log_by_at ON audit_log (at);
CREATE INDEX dag_versions_by_source_hash ON dag_versions (source_hash);
CREATE UNIQUE INDEX dag_versions_by_dag_id_number ON dag_versions (dag_id, number);
CREATE INDEX dag_labels_by_dag_id_kind_value ON dag_labels (dag_id, kind, value);
CREATE INDEX backfills_by_dag_id ON backfills (dag_id);
CREATE INDEX runs_by_logical_date ON runs (logical_date);
CREATE INDEX runs_by_version_id ON runs (version_id);
CREATE INDEX runs_by_run_after ON runs (run_after);
CREATE UNIQUE INDEX runs_by_dag_id_logical_date ON runs (dag_id, logical_date);
CREATE INDEX runs_by_start_date ON runs (start_date);
CREATE UNIQUE INDEX runs_by_dag_id_run_id ON runs (dag_id, run_id);
CREATE INDEX runs_by_state_dag_id_backfill_id_not_before ON runs (state, dag_id, backfill_id, not_before);
CREATE INDEX runs_by_dag_id_run_after ON runs (dag_id, run_after);
CREATE INDEX asset_links_by_alias ON asset_links (alias);
CREATE INDEX asset_links_by_name ON asset_links (name);
CREATE INDEX asset_links_by_uri ON asset_links (uri);
CREATE INDEX asset_links_by_dag_id ON asset_links (dag_id);
CREATE INDEX asset_events_by_asset_id ON asset_events (asset_id);
CREATE INDEX api_tokens_by_username ON api_tokens (username);
CREATE INDEX task_instances_by_end_date ON task_instances (end_date);
CREATE INDEX task_instances_by_pool_run ON task_instances (pool, run);
CREATE INDEX task_instances_by_state_run ON task_instances (state, run) WHERE state != 'success';
CREATE INDEX task_instances_by_start_date ON task_instances (start_date);
CREATE INDEX deadlines_by_missed_due_at ON deadlines (missed, due_at);
CREATE INDEX deadlines_by_run ON deadlines (run);
CREATE INDEX asset_deliveries_by_dag_id_run_partition_key ON asset_deliveries (dag_id, run, partition_key);
CREATE INDEX asset_deliveries_by_run ON asset_deliveries (run);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('audit_log',18);
INSERT INTO "sqlite_sequence" VALUES('changes',45);
INSERT INTO "sqlite_sequence" VALUES('api_tokens',1);
INSERT INTO "sqlite_sequence" VALUES('dag_files',2);
INSERT INTO "sqlite_sequence" VALUES('dag_versions',30);
INSERT INTO "sqlite_sequence" VALUES('assets',6);
INSERT INTO "sqlite_sequence" VALUES('asset_aliases',1);
INSERT INTO "sqlite_sequence" VALUES('asset_links',10);
INSERT INTO "sqlite_sequence" VALUES('runs',26);
INSERT INTO "sqlite_sequence" VALUES('transitions',123);
INSERT INTO "sqlite_sequence" VALUES('asset_events',10);
INSERT INTO "sqlite_sequence" VALUES('alerts',3);
INSERT INTO "sqlite_sequence" VALUES('backfills',1);
COMMIT;
