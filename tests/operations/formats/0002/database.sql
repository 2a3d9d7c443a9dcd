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
INSERT INTO "alerts" VALUES(1,0,'{"id":"dd35a79e-51d1-4e37-963e-0be5e5d4fb11","kind":"import_error","at":"2027-01-02T06:41:28.613978Z","title":"broken.py does not load","reason":"Traceback (most recent call last):\n  File \"<home>/dags/broken.py\", line 2, in <module>\n    raise ValueError(''unfinished'')\nValueError: unfinished","link":"http://localhost:41093/","dag_id":null,"run_id":null}',1798872088613978);
INSERT INTO "alerts" VALUES(2,0,'{"id":"9a1719bb-cf91-4154-9787-39c63ca09f83","kind":"deadline_missed","at":"2027-01-02T06:41:29.163077Z","title":"troubled missed its deadline, due at 2020-01-01 00:00:00 UTC","reason":"","link":"http://localhost:41093/dags/troubled/runs/manual__2027-01-02T06%3A41%3A29.151772%2B00%3A00","dag_id":"troubled","run_id":"manual__2027-01-02T06:41:29.151772+00:00"}',1798872089163077);
INSERT INTO "alerts" VALUES(3,0,'{"id":"20402cee-2364-4a49-a820-62e60874d722","kind":"run_failed","at":"2027-01-02T06:41:31.192102Z","title":"troubled failed","reason":"The run manual__2027-01-02T06:41:29.151772+00:00 failed at 2027-01-02 06:41:31 UTC, as ''divide'' failed: ZeroDivisionError: division by zero.\nRead `downwind tasks logs troubled divide manual__2027-01-02T06:41:29.151772+00:00`, then run it again with `downwind dags clear troubled --run-id manual__2027-01-02T06:41:29.151772+00:00 --only-failed`.\nAlso: It missed its deadline at 2020-01-01 00:00:00 UTC.","link":"http://localhost:41093/dags/troubled/runs/manual__2027-01-02T06%3A41%3A29.151772%2B00%3A00","dag_id":"troubled","run_id":"manual__2027-01-02T06:41:29.151772+00:00"}',1798872091192102);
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
INSERT INTO "api_tokens" VALUES(1,'reader','dashboard','0252402ae6985d612017350a688b3bdaf83a6387fb74d9a7b8200484f7bf6d25',1798872087331285,NULL);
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
INSERT INTO "asset_deliveries" VALUES(10,'on_orders','',NULL,NULL,24);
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
INSERT INTO "asset_events" VALUES(1,3,'{}',1798872088257180,'[]','north','scheduled__2024-01-02T00:00:00+00:00__2024-01-02','make',-1,'2024-01-02',1704153600000000,NULL);
INSERT INTO "asset_events" VALUES(2,3,'{}',1798872088257180,'[]','north','scheduled__2024-01-01T00:00:00+00:00__2024-01-01','make',-1,'2024-01-01',1704067200000000,NULL);
INSERT INTO "asset_events" VALUES(3,1,'{}',1798872088292732,'[]','daily','scheduled__2024-01-01T00:00:00+00:00','extract',-1,NULL,NULL,NULL);
INSERT INTO "asset_events" VALUES(4,1,'{"rows":3}',1798872088292732,'["latest"]','daily','scheduled__2024-01-01T00:00:00+00:00','extract',-1,NULL,NULL,NULL);
INSERT INTO "asset_events" VALUES(5,1,'{}',1798872088335139,'[]','daily','scheduled__2024-01-02T00:00:00+00:00','extract',-1,NULL,NULL,NULL);
INSERT INTO "asset_events" VALUES(6,1,'{"rows":3}',1798872088335139,'["latest"]','daily','scheduled__2024-01-02T00:00:00+00:00','extract',-1,NULL,NULL,NULL);
INSERT INTO "asset_events" VALUES(7,1,'{}',1798872088988545,'[]','daily','backfill__2023-12-31T00:00:00+00:00','extract',-1,NULL,NULL,NULL);
INSERT INTO "asset_events" VALUES(8,1,'{"rows":3}',1798872088988545,'["latest"]','daily','backfill__2023-12-31T00:00:00+00:00','extract',-1,NULL,NULL,NULL);
INSERT INTO "asset_events" VALUES(9,4,'{"from_rest_api":true}',1798872091280582,'[]',NULL,NULL,NULL,-1,'2024-01-01',NULL,NULL);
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
INSERT INTO "asset_state" VALUES(1,'watermark','"2024-01-01"',1798872088973332,'{"kind":"task","dag_id":"daily","run_id":"backfill__2023-12-31T00:00:00+00:00","task_id":"extract","map_index":-1}');
CREATE TABLE assets (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	uri TEXT NOT NULL, 
	"group" TEXT NOT NULL, 
	extra TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	updated_at BIGINT NOT NULL
);
INSERT INTO "assets" VALUES(1,'sales','sales','asset','{}',1798872087989025,1798872087989025);
INSERT INTO "assets" VALUES(2,'rates','rates','asset','{}',1798872087989025,1798872087989025);
INSERT INTO "assets" VALUES(3,'north','north','asset','{}',1798872087989025,1798872087989025);
INSERT INTO "assets" VALUES(4,'south','south','asset','{}',1798872087989025,1798872087989025);
INSERT INTO "assets" VALUES(5,'file:///data/orders','file:///data/orders','asset','{}',1798872092581446,1798872092581446);
INSERT INTO "assets" VALUES(6,'file:///data/refunds','file:///data/refunds','asset','{}',1798872092581446,1798872092581446);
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
INSERT INTO "audit_log" VALUES(1,1798872087126536,'post_pool','admin',NULL,NULL,NULL,NULL,'{"name":"narrow","slots":1,"description":"One at a time","method":"POST"}');
INSERT INTO "audit_log" VALUES(2,1798872087150926,'post_variable','admin',NULL,NULL,NULL,NULL,'{"key":"région","value":"***","description":"Two\nlines","method":"POST"}');
INSERT INTO "audit_log" VALUES(3,1798872087176389,'post_connection','admin',NULL,NULL,NULL,NULL,'{"connection_id":"warehouse","extra":"***","conn_type":"postgres","host":"db.example.com","port":5432,"login":"etl","password":"***","method":"POST"}');
INSERT INTO "audit_log" VALUES(4,1798872087186207,'post_connection','admin',NULL,NULL,NULL,NULL,'{"connection_id":"fs_default","conn_type":"fs","method":"POST"}');
INSERT INTO "audit_log" VALUES(5,1798872087194663,'enqueue_connection_test','admin',NULL,NULL,NULL,NULL,'{"connection_id":"fs_default","conn_type":"fs","method":"POST"}');
INSERT INTO "audit_log" VALUES(6,1798872087318926,'post_user','admin',NULL,NULL,NULL,NULL,'{"username":"reader","password":"***","roles":["Viewer"],"method":"POST"}');
INSERT INTO "audit_log" VALUES(7,1798872087331285,'create_api_token','admin',NULL,NULL,NULL,NULL,'{"username":"reader","name":"dashboard","method":"POST"}');
INSERT INTO "audit_log" VALUES(8,1798872087404065,'logout','reader',NULL,NULL,NULL,NULL,'{"method":"GET"}');
INSERT INTO "audit_log" VALUES(9,1798872088500899,'favorite_dag','admin','daily',NULL,NULL,NULL,'{"dag_id":"daily","method":"POST"}');
INSERT INTO "audit_log" VALUES(10,1798872088811366,'create_backfill','admin','daily',NULL,NULL,NULL,'{"dag_id":"daily","reprocess_behavior":"failed","from_date":"2023-12-31T00:00:00Z","to_date":"2023-12-31T00:00:00Z","method":"POST"}');
INSERT INTO "audit_log" VALUES(11,1798872089151772,'trigger_dag_run','admin','troubled','manual__2027-01-02T06:41:29.151772+00:00',NULL,NULL,'{"dag_id":"troubled","logical_date":null,"conf":{"why":"ünïcode"},"note":"A note","method":"POST"}');
INSERT INTO "audit_log" VALUES(12,1798872089311080,'update_hitl_detail','admin','troubled','manual__2027-01-02T06:41:29.151772+00:00','approved',-1,'{"dag_id":"troubled","dag_run_id":"manual__2027-01-02T06:41:29.151772+00:00","task_id":"approved","map_index":"-1","chosen_options":["Approve"],"method":"PATCH"}');
INSERT INTO "audit_log" VALUES(13,1798872091215196,'patch_task_instance','admin','troubled','manual__2027-01-02T06:41:29.151772+00:00','never',NULL,'{"dag_id":"troubled","dag_run_id":"manual__2027-01-02T06:41:29.151772+00:00","task_id":"never","new_state":"success","note":"Done by hand","method":"PATCH"}');
INSERT INTO "audit_log" VALUES(14,1798872091280582,'create_asset_event','admin',NULL,NULL,NULL,NULL,'{"asset_id":4,"partition_key":"2024-01-01","method":"POST"}');
INSERT INTO "audit_log" VALUES(15,1798872091352449,'trigger_dag_run','admin','calling_back','manual__2027-01-02T06:41:31.352449+00:00',NULL,NULL,'{"dag_id":"calling_back","logical_date":null,"method":"POST"}');
INSERT INTO "audit_log" VALUES(16,1798872091391163,'trigger_dag_run','admin','away','offered',NULL,NULL,'{"dag_id":"away","logical_date":null,"dag_run_id":"offered","method":"POST"}');
INSERT INTO "audit_log" VALUES(17,1798872091436643,'trigger_dag_run','admin','unfinished','begun',NULL,NULL,'{"dag_id":"unfinished","logical_date":null,"dag_run_id":"begun","method":"POST"}');
INSERT INTO "audit_log" VALUES(18,1798872091456603,'trigger_dag_run','admin','unfinished','queued',NULL,NULL,'{"dag_id":"unfinished","logical_date":null,"dag_run_id":"queued","method":"POST"}');
INSERT INTO "audit_log" VALUES(19,1798872092593632,'cli_import_airflow','operator',NULL,NULL,NULL,NULL,'{"host_name":"host","source":"<home>/airflow/airflow.db"}');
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
INSERT INTO "backfills" VALUES(1,'daily',1703980800000000,1703980800000000,'{}','failed',10,0,0,NULL,1798872088787755,1798872089096844,1798872089096844);
CREATE TABLE changes (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind TEXT NOT NULL, 
	subject TEXT NOT NULL
);
INSERT INTO "changes" VALUES(20,'connection','bare');
INSERT INTO "changes" VALUES(21,'variable','region');
INSERT INTO "changes" VALUES(22,'variable','limits');
INSERT INTO "changes" VALUES(23,'variable','empty');
INSERT INTO "changes" VALUES(24,'pools','');
INSERT INTO "changes" VALUES(25,'dag','cron_catchup');
INSERT INTO "changes" VALUES(26,'dag','cron_catchup');
INSERT INTO "changes" VALUES(27,'dag','cron_latest');
INSERT INTO "changes" VALUES(28,'dag','cron_latest');
INSERT INTO "changes" VALUES(29,'dag','delta_catchup');
INSERT INTO "changes" VALUES(30,'dag','delta_catchup');
INSERT INTO "changes" VALUES(31,'dag','delta_latest');
INSERT INTO "changes" VALUES(32,'dag','delta_latest');
INSERT INTO "changes" VALUES(33,'dag','in_flight');
INSERT INTO "changes" VALUES(34,'dag','in_flight');
INSERT INTO "changes" VALUES(35,'dag','left_paused');
INSERT INTO "changes" VALUES(36,'dag','on_both');
INSERT INTO "changes" VALUES(37,'dag','on_orders');
INSERT INTO "changes" VALUES(38,'dag','on_orders');
INSERT INTO "changes" VALUES(39,'dag','once');
INSERT INTO "changes" VALUES(40,'dag','once');
INSERT INTO "changes" VALUES(41,'dag','orders');
INSERT INTO "changes" VALUES(42,'dag','orders');
INSERT INTO "changes" VALUES(43,'dag','refunds');
INSERT INTO "changes" VALUES(44,'dag','values');
INSERT INTO "changes" VALUES(45,'dag','values');
INSERT INTO "changes" VALUES(46,'review','on_both');
CREATE TABLE connection_tests (
	token TEXT NOT NULL, 
	connection_id TEXT NOT NULL, 
	state TEXT NOT NULL, 
	result_message TEXT, 
	created_at BIGINT NOT NULL, 
	CONSTRAINT connection_tests_pk PRIMARY KEY (token)
);
INSERT INTO "connection_tests" VALUES('pimrrYApps7DEw7gOsdhxYYqgjGbL8KE9l-BJ7dkjwg','fs_default','failed','The connection has no `path` in its extras.',1798872087194663);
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
INSERT INTO "connections" VALUES('warehouse','postgres',NULL,'db.example.com',NULL,'etl','gAAAAABrOJwXPOv-fEu8bCi2CUDhsEoEZiJGYdTuQtcyoluau7sypAZANuQskne07T91CWyOB_-LWdwynFlPtsLgR5T_qZkuUA==',5432,'gAAAAABrOJwXJhhPH51jKA5EMIktiVJN1LGzKx6Pjl0zj5TCEsWBvlwKngpEjtI_bj81hgIm2T9I4zTZLmT9NPDUypnVhcxtqILtAuptmIwuWFr3nKCRJnk=');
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
ValueError: unfinished','[]',1798872088578293,4.57175729998198221437e-02);
INSERT INTO "dag_files" VALUES(2,'sample.py',NULL,'e59358351cb6f0d9196640182f0c41fe',NULL,'[]',1798872088700212,1.63639188000161084346e-01);
CREATE TABLE dag_labels (
	kind TEXT NOT NULL, 
	value TEXT NOT NULL, 
	dag_id TEXT NOT NULL, 
	CONSTRAINT dag_labels_pk PRIMARY KEY (kind, value, dag_id), 
	CONSTRAINT dag_labels_dag_id_fk FOREIGN KEY(dag_id) REFERENCES dags (dag_id) ON DELETE CASCADE
);
INSERT INTO "dag_labels" VALUES('display_name','troubled','troubled');
INSERT INTO "dag_labels" VALUES('owner','airflow','troubled');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','troubled');
INSERT INTO "dag_labels" VALUES('operator_name','divide/@task','troubled');
INSERT INTO "dag_labels" VALUES('timetable','AssetTriggeredTimetable','reporting');
INSERT INTO "dag_labels" VALUES('owner','airflow','reporting');
INSERT INTO "dag_labels" VALUES('display_name','reporting','reporting');
INSERT INTO "dag_labels" VALUES('timetable','AssetTriggeredTimetable','pricing');
INSERT INTO "dag_labels" VALUES('owner','airflow','pricing');
INSERT INTO "dag_labels" VALUES('display_name','pricing','pricing');
INSERT INTO "dag_labels" VALUES('display_name','north','north');
INSERT INTO "dag_labels" VALUES('owner','airflow','north');
INSERT INTO "dag_labels" VALUES('operator_name','make/@task','north');
INSERT INTO "dag_labels" VALUES('timetable','CronPartitionTimetable','north');
INSERT INTO "dag_labels" VALUES('owner','airflow','regions');
INSERT INTO "dag_labels" VALUES('display_name','regions','regions');
INSERT INTO "dag_labels" VALUES('timetable','PartitionedAssetTimetable','regions');
INSERT INTO "dag_labels" VALUES('owner','airflow','calling_back');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','calling_back');
INSERT INTO "dag_labels" VALUES('display_name','calling_back','calling_back');
INSERT INTO "dag_labels" VALUES('display_name','away','away');
INSERT INTO "dag_labels" VALUES('operator_name','t/@task','away');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','away');
INSERT INTO "dag_labels" VALUES('owner','airflow','away');
INSERT INTO "dag_labels" VALUES('executor','t/CeleryExecutor','away');
INSERT INTO "dag_labels" VALUES('display_name','unfinished','unfinished');
INSERT INTO "dag_labels" VALUES('operator_name','running/@task','unfinished');
INSERT INTO "dag_labels" VALUES('operator_name','large/@task','unfinished');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','unfinished');
INSERT INTO "dag_labels" VALUES('operator_name','last/@task','unfinished');
INSERT INTO "dag_labels" VALUES('owner','airflow','unfinished');
INSERT INTO "dag_labels" VALUES('tag','sales','daily');
INSERT INTO "dag_labels" VALUES('operator_name','extract/@task','daily');
INSERT INTO "dag_labels" VALUES('tag','café','daily');
INSERT INTO "dag_labels" VALUES('display_name','daily','daily');
INSERT INTO "dag_labels" VALUES('tag','edited','daily');
INSERT INTO "dag_labels" VALUES('owner','airflow','daily');
INSERT INTO "dag_labels" VALUES('timetable','CronTriggerTimetable','daily');
INSERT INTO "dag_labels" VALUES('operator_name','flaky/@task','daily');
INSERT INTO "dag_labels" VALUES('display_name','cron_catchup','cron_catchup');
INSERT INTO "dag_labels" VALUES('owner','airflow','cron_catchup');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','cron_catchup');
INSERT INTO "dag_labels" VALUES('owner','airflow','cron_latest');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','cron_latest');
INSERT INTO "dag_labels" VALUES('display_name','cron_latest','cron_latest');
INSERT INTO "dag_labels" VALUES('owner','airflow','delta_catchup');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','delta_catchup');
INSERT INTO "dag_labels" VALUES('display_name','delta_catchup','delta_catchup');
INSERT INTO "dag_labels" VALUES('display_name','delta_latest','delta_latest');
INSERT INTO "dag_labels" VALUES('owner','airflow','delta_latest');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','delta_latest');
INSERT INTO "dag_labels" VALUES('display_name','in_flight','in_flight');
INSERT INTO "dag_labels" VALUES('owner','airflow','in_flight');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','in_flight');
INSERT INTO "dag_labels" VALUES('display_name','left_paused','left_paused');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','left_paused');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','on_both');
INSERT INTO "dag_labels" VALUES('display_name','on_both','on_both');
INSERT INTO "dag_labels" VALUES('display_name','on_orders','on_orders');
INSERT INTO "dag_labels" VALUES('owner','airflow','on_orders');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','on_orders');
INSERT INTO "dag_labels" VALUES('display_name','once','once');
INSERT INTO "dag_labels" VALUES('owner','airflow','once');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','once');
INSERT INTO "dag_labels" VALUES('display_name','orders','orders');
INSERT INTO "dag_labels" VALUES('owner','airflow','orders');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','orders');
INSERT INTO "dag_labels" VALUES('display_name','refunds','refunds');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','refunds');
INSERT INTO "dag_labels" VALUES('owner','airflow','values');
INSERT INTO "dag_labels" VALUES('timetable','NullTimetable','values');
INSERT INTO "dag_labels" VALUES('display_name','values','values');
CREATE TABLE dag_versions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	dag_id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	spec TEXT NOT NULL, 
	spec_hash TEXT NOT NULL, 
	source_hash TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	file TEXT, 
	CONSTRAINT dag_versions_dag_id_fk FOREIGN KEY(dag_id) REFERENCES dags (dag_id) ON DELETE CASCADE
);
INSERT INTO "dag_versions" VALUES(1,'daily',1,'{"dag_id":"daily","tasks":[{"task_id":"extract","operator":"_PythonDecoratedOperator","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","depends_on_past":true,"retry_delay":"PT300S","executor_config":"{}","outlets":[{"type":"AliasSpec","name":"latest","group":"asset"},{"type":"AssetSpec","name":"sales","uri":"sales"}],"operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"},{"task_id":"flaky","operator":"_PythonDecoratedOperator","upstream":["extract"],"expansion":{"type":"OutputOf","task_id":"extract"},"start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","retries":1,"retry_delay":"P0D","executor_config":"{}","operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Ticks","rule":{"type":"Cron","expression":"0 0 * * *","zone":"UTC"},"looks_back":"P0D","run_immediately":false},"start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","catchup":true,"params":{"n":{"default":2,"schema":{"type":"integer"}}},"tags":["café","sales"]}','a82bd96f9d3e892fa8de0a7b0e19fcbc','5b90748d857c6a61fe09c43b9859f8d0',1798872087989025,'sample.py');
INSERT INTO "dag_versions" VALUES(2,'troubled',1,'{"dag_id":"troubled","tasks":[{"task_id":"approved","operator":"ApprovalOperator","retry_delay":"PT300S","executor_config":"{}","module":"downwind.operators.human_input","template_fields":["subject","body"],"ui_color":"#fff","ui_fgcolor":"#000"},{"task_id":"divide","operator":"_PythonDecoratedOperator","upstream":["waited"],"retry_delay":"PT300S","executor_config":"{}","operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"},{"task_id":"never","upstream":["divide"],"is_noop":true,"retry_delay":"PT300S","executor_config":"{}","module":"downwind.operators.empty","ui_color":"#e8f7e4","ui_fgcolor":"#000"},{"task_id":"waited","operator":"TimeDeltaSensor","retry_delay":"PT300S","executor_config":"{}","is_sensor":true,"module":"downwind.operators.clock","template_fields":["delta"],"ui_color":"#e6f1f2","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Never"},"deadlines":[{"reference":"FixedDatetimeDeadline","interval":"P0D","at":"2020-01-01T00:00:00Z","callback":"missed"}]}','a0415ffd8999494ccdc9b9001fae41cd','e59358351cb6f0d9196640182f0c41fe',1798872087989025,'sample.py');
INSERT INTO "dag_versions" VALUES(3,'reporting',1,'{"dag_id":"reporting","tasks":[{"task_id":"t","is_noop":true,"retry_delay":"PT300S","executor_config":"{}","module":"downwind.operators.empty","ui_color":"#e8f7e4","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Never"},"asset_condition":{"type":"AllOf","parts":[{"type":"AssetSpec","name":"sales","uri":"sales"}]}}','37a3db68d8e6edb67c36672b9256cdf5','e59358351cb6f0d9196640182f0c41fe',1798872087989025,'sample.py');
INSERT INTO "dag_versions" VALUES(4,'pricing',1,'{"dag_id":"pricing","tasks":[{"task_id":"t","is_noop":true,"retry_delay":"PT300S","executor_config":"{}","module":"downwind.operators.empty","ui_color":"#e8f7e4","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Never"},"asset_condition":{"type":"AllOf","parts":[{"type":"AssetSpec","name":"sales","uri":"sales"},{"type":"AssetSpec","name":"rates","uri":"rates"}]}}','56aec90f61c6a04335c816a28e10c71f','e59358351cb6f0d9196640182f0c41fe',1798872087989025,'sample.py');
INSERT INTO "dag_versions" VALUES(5,'north',1,'{"dag_id":"north","tasks":[{"task_id":"make","operator":"_PythonDecoratedOperator","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","retry_delay":"PT300S","executor_config":"{}","outlets":[{"type":"AssetSpec","name":"north","uri":"north"}],"operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"doc_md":"Prints the values to a stream, or to sys.stdout by default.\n\n  sep\n    string inserted between values, default a space.\n  end\n    string appended after the last value, default a newline.\n  file\n    a file-like object (stream); defaults to the current sys.stdout.\n  flush\n    whether to forcibly flush the stream.","ui_color":"#ffefeb","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Ticks","rule":{"type":"Cron","expression":"0 0 * * *","zone":"UTC"},"looks_back":"P0D","run_immediately":false},"partitioning":{"type":"ByClock","cron":{"type":"Cron","expression":"0 0 * * *","zone":"UTC"},"offset":0,"key_format":"%Y-%m-%d"},"start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","catchup":true}','0f9f631fb86f0dda3f1e8e59f825b725','e59358351cb6f0d9196640182f0c41fe',1798872087989025,'sample.py');
INSERT INTO "dag_versions" VALUES(6,'regions',1,'{"dag_id":"regions","tasks":[{"task_id":"t","is_noop":true,"retry_delay":"PT300S","executor_config":"{}","module":"downwind.operators.empty","ui_color":"#e8f7e4","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Never"},"asset_condition":{"type":"AllOf","parts":[{"type":"AssetSpec","name":"north","uri":"north"},{"type":"AssetSpec","name":"south","uri":"south"}]},"partitioning":{"type":"ByAssets","default":{"kind":"IdentityMapper"},"special":[]}}','9901d5cef802f9e3f0bfc07db91107ee','e59358351cb6f0d9196640182f0c41fe',1798872087989025,'sample.py');
INSERT INTO "dag_versions" VALUES(7,'calling_back',1,'{"dag_id":"calling_back","tasks":[{"task_id":"t","is_noop":true,"retry_delay":"PT300S","executor_config":"{}","module":"downwind.operators.empty","ui_color":"#e8f7e4","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Never"},"events":["success"]}','b42abd57836ae18fd063097f6644fc1d','e59358351cb6f0d9196640182f0c41fe',1798872087989025,'sample.py');
INSERT INTO "dag_versions" VALUES(8,'away',1,'{"dag_id":"away","tasks":[{"task_id":"t","operator":"_PythonDecoratedOperator","retry_delay":"PT300S","executor":"CeleryExecutor","executor_config":"{}","operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"doc_md":"Prints the values to a stream, or to sys.stdout by default.\n\n  sep\n    string inserted between values, default a space.\n  end\n    string appended after the last value, default a newline.\n  file\n    a file-like object (stream); defaults to the current sys.stdout.\n  flush\n    whether to forcibly flush the stream.","ui_color":"#ffefeb","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Never"}}','fcf60e0a1bd4ee0cfa8f70c138b2dfa0','e59358351cb6f0d9196640182f0c41fe',1798872087989025,'sample.py');
INSERT INTO "dag_versions" VALUES(9,'unfinished',1,'{"dag_id":"unfinished","tasks":[{"task_id":"asking","operator":"ApprovalOperator","retry_delay":"PT300S","executor_config":"{}","module":"downwind.operators.human_input","template_fields":["subject","body"],"ui_color":"#fff","ui_fgcolor":"#000"},{"task_id":"deferred","operator":"FileSensor","retry_delay":"PT300S","executor_config":"{}","is_sensor":true,"module":"downwind.operators.files","template_fields":["filepath","fs_conn_id"],"ui_color":"#91818a","ui_fgcolor":"#000"},{"task_id":"large","operator":"_PythonDecoratedOperator","retry_delay":"PT300S","executor_config":"{}","operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"},{"task_id":"last","operator":"_PythonDecoratedOperator","upstream":["asking","deferred","large","rescheduled","running"],"retry_delay":"PT300S","executor_config":"{}","operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"},{"task_id":"rescheduled","operator":"FileSensor","retry_delay":"PT300S","executor_config":"{}","is_sensor":true,"module":"downwind.operators.files","template_fields":["filepath","fs_conn_id"],"ui_color":"#91818a","ui_fgcolor":"#000"},{"task_id":"running","operator":"_PythonDecoratedOperator","retries":1,"retry_delay":"P0D","pool":"narrow","executor_config":"{}","operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Never"},"max_active_runs":1,"deadlines":[{"reference":"DagRunQueuedAtDeadline","interval":"P36500D","callback":"missed"}]}','7a41704aa21b7aadecafbf8cdb60ba34','e59358351cb6f0d9196640182f0c41fe',1798872087989025,'sample.py');
INSERT INTO "dag_versions" VALUES(10,'daily',2,'{"dag_id":"daily","tasks":[{"task_id":"extract","operator":"_PythonDecoratedOperator","start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","depends_on_past":true,"retry_delay":"PT300S","executor_config":"{}","outlets":[{"type":"AliasSpec","name":"latest","group":"asset"},{"type":"AssetSpec","name":"sales","uri":"sales"}],"operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"},{"task_id":"flaky","operator":"_PythonDecoratedOperator","upstream":["extract"],"expansion":{"type":"OutputOf","task_id":"extract"},"start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","retries":1,"retry_delay":"P0D","executor_config":"{}","operator_name":"@task","module":"downwind.operators.decorators","template_fields":["templates_dict","op_args","op_kwargs"],"ui_color":"#ffefeb","ui_fgcolor":"#000"}],"generation_reason":"sample.py imports airflow.sdk.DAG on line 12","schedule":{"type":"Ticks","rule":{"type":"Cron","expression":"0 0 * * *","zone":"UTC"},"looks_back":"P0D","run_immediately":false},"start_date":"2024-01-01T00:00:00Z","end_date":"2024-01-02T00:00:00Z","catchup":true,"params":{"n":{"default":2,"schema":{"type":"integer"}}},"tags":["café","edited","sales"]}','19d846b630168ae94f7e07c887aa0a74','e59358351cb6f0d9196640182f0c41fe',1798872088700212,'sample.py');
INSERT INTO "dag_versions" VALUES(11,'cron_catchup',1,'{"dag_id":"cron_catchup","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','a21bcfe002be05dd50baafa2405f885d','99f80e54eb70fd7716b29d471f6496f8',1798872092517709,NULL);
INSERT INTO "dag_versions" VALUES(12,'cron_catchup',0,'{"dag_id":"cron_catchup","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','a21bcfe002be05dd50baafa2405f885d','99f80e54eb70fd7716b29d471f6496f8',1798872092517709,NULL);
INSERT INTO "dag_versions" VALUES(13,'cron_latest',1,'{"dag_id":"cron_latest","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','ac09a090f16e07d4404a55104739d624','99f80e54eb70fd7716b29d471f6496f8',1798872092544914,NULL);
INSERT INTO "dag_versions" VALUES(14,'cron_latest',0,'{"dag_id":"cron_latest","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','ac09a090f16e07d4404a55104739d624','99f80e54eb70fd7716b29d471f6496f8',1798872092544914,NULL);
INSERT INTO "dag_versions" VALUES(15,'delta_catchup',1,'{"dag_id":"delta_catchup","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','2a040fd143ac711c8d30022894255de7','99f80e54eb70fd7716b29d471f6496f8',1798872092550462,NULL);
INSERT INTO "dag_versions" VALUES(16,'delta_catchup',0,'{"dag_id":"delta_catchup","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','2a040fd143ac711c8d30022894255de7','99f80e54eb70fd7716b29d471f6496f8',1798872092550462,NULL);
INSERT INTO "dag_versions" VALUES(17,'delta_latest',1,'{"dag_id":"delta_latest","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','d98d6456802fa5164abc8dd975ecf114','99f80e54eb70fd7716b29d471f6496f8',1798872092554547,NULL);
INSERT INTO "dag_versions" VALUES(18,'delta_latest',0,'{"dag_id":"delta_latest","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','d98d6456802fa5164abc8dd975ecf114','99f80e54eb70fd7716b29d471f6496f8',1798872092554547,NULL);
INSERT INTO "dag_versions" VALUES(19,'in_flight',1,'{"dag_id":"in_flight","tasks":[{"task_id":"after","operator":"_PythonDecoratedOperator","upstream":["slow"]},{"task_id":"retrying","operator":"_PythonDecoratedOperator"},{"task_id":"sensor","operator":"PythonSensor"},{"task_id":"slow","operator":"_PythonDecoratedOperator","upstream":["work"]},{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','3575ae93de29e2b591ca0810ce46ad12','99f80e54eb70fd7716b29d471f6496f8',1798872092559477,NULL);
INSERT INTO "dag_versions" VALUES(20,'in_flight',0,'{"dag_id":"in_flight","tasks":[{"task_id":"after","operator":"_PythonDecoratedOperator","upstream":["slow"]},{"task_id":"retrying","operator":"_PythonDecoratedOperator"},{"task_id":"sensor","operator":"PythonSensor"},{"task_id":"slow","operator":"_PythonDecoratedOperator","upstream":["work"]},{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','3575ae93de29e2b591ca0810ce46ad12','99f80e54eb70fd7716b29d471f6496f8',1798872092559477,NULL);
INSERT INTO "dag_versions" VALUES(21,'left_paused',1,'{"dag_id":"left_paused","generation_reason":"imported from Airflow''s database"}','ab11b4205dfca584c0e6280b515c9020','99f80e54eb70fd7716b29d471f6496f8',1798872092565100,NULL);
INSERT INTO "dag_versions" VALUES(22,'on_both',1,'{"dag_id":"on_both","generation_reason":"imported from Airflow''s database"}','6891e6195d4313bbf4cd7d6d6aa66097','99f80e54eb70fd7716b29d471f6496f8',1798872092566110,NULL);
INSERT INTO "dag_versions" VALUES(23,'on_orders',1,'{"dag_id":"on_orders","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','7ea381ea17cd6b2941e0ee9f27a3fddc','99f80e54eb70fd7716b29d471f6496f8',1798872092567096,NULL);
INSERT INTO "dag_versions" VALUES(24,'on_orders',0,'{"dag_id":"on_orders","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','7ea381ea17cd6b2941e0ee9f27a3fddc','99f80e54eb70fd7716b29d471f6496f8',1798872092567096,NULL);
INSERT INTO "dag_versions" VALUES(25,'once',1,'{"dag_id":"once","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','abd10075a2975a98b70051534affe443','99f80e54eb70fd7716b29d471f6496f8',1798872092570613,NULL);
INSERT INTO "dag_versions" VALUES(26,'once',0,'{"dag_id":"once","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','abd10075a2975a98b70051534affe443','99f80e54eb70fd7716b29d471f6496f8',1798872092570613,NULL);
INSERT INTO "dag_versions" VALUES(27,'orders',1,'{"dag_id":"orders","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','8f252811d80107461fb3546b8aeaa673','99f80e54eb70fd7716b29d471f6496f8',1798872092573611,NULL);
INSERT INTO "dag_versions" VALUES(28,'orders',0,'{"dag_id":"orders","tasks":[{"task_id":"work","operator":"_PythonDecoratedOperator"}],"generation_reason":"imported from Airflow''s database"}','8f252811d80107461fb3546b8aeaa673','99f80e54eb70fd7716b29d471f6496f8',1798872092573611,NULL);
INSERT INTO "dag_versions" VALUES(29,'refunds',1,'{"dag_id":"refunds","generation_reason":"imported from Airflow''s database"}','97a1f952ca88f290b1bd03d056917fd4','99f80e54eb70fd7716b29d471f6496f8',1798872092576365,NULL);
INSERT INTO "dag_versions" VALUES(30,'values',1,'{"dag_id":"values","tasks":[{"task_id":"choose","operator":"_BranchPythonDecoratedOperator"},{"task_id":"double","operator":"_PythonDecoratedOperator","upstream":["produce"]},{"task_id":"flaky","operator":"_PythonDecoratedOperator"},{"task_id":"gather","operator":"_PythonDecoratedOperator","upstream":["double"]},{"task_id":"not_taken","operator":"_PythonDecoratedOperator","upstream":["choose"]},{"task_id":"pickled","operator":"_PythonDecoratedOperator"},{"task_id":"produce","operator":"_PythonDecoratedOperator"},{"task_id":"taken","operator":"_PythonDecoratedOperator","upstream":["choose"]}],"generation_reason":"imported from Airflow''s database"}','bb997e36d70d64fc8cecfb7943b86fdf','99f80e54eb70fd7716b29d471f6496f8',1798872092577492,NULL);
INSERT INTO "dag_versions" VALUES(31,'values',0,'{"dag_id":"values","tasks":[{"task_id":"choose","operator":"_BranchPythonDecoratedOperator"},{"task_id":"double","operator":"_PythonDecoratedOperator","upstream":["produce"]},{"task_id":"flaky","operator":"_PythonDecoratedOperator"},{"task_id":"gather","operator":"_PythonDecoratedOperator","upstream":["double"]},{"task_id":"not_taken","operator":"_PythonDecoratedOperator","upstream":["choose"]},{"task_id":"pickled","operator":"_PythonDecoratedOperator"},{"task_id":"produce","operator":"_PythonDecoratedOperator"},{"task_id":"taken","operator":"_PythonDecoratedOperator","upstream":["choose"]}],"generation_reason":"imported from Airflow''s database"}','bb997e36d70d64fc8cecfb7943b86fdf','99f80e54eb70fd7716b29d471f6496f8',1798872092577492,NULL);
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
	bundle_version TEXT, 
	CONSTRAINT dags_pk PRIMARY KEY (dag_id)
);
INSERT INTO "dags" VALUES('daily','sample.py',10,0,0,1,1798872088700212,'{"start":"2024-01-02T00:00:00Z","end":"2024-01-02T00:00:00Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('troubled','sample.py',2,0,0,1,1798872088700212,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('reporting','sample.py',3,0,0,1,1798872088700212,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('pricing','sample.py',4,0,0,1,1798872088700212,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('north','sample.py',5,0,0,1,1798872088700212,'{"start":"2024-01-02T00:00:00Z","end":"2024-01-02T00:00:00Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('regions','sample.py',6,0,0,1,1798872088700212,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('calling_back','sample.py',7,0,0,1,1798872088700212,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('away','sample.py',8,0,0,1,1798872088700212,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('unfinished','sample.py',9,0,0,1,1798872088700212,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('cron_catchup','team.py',11,1,1,0,1798872092517709,'{"start":"2024-01-02T06:00:00Z","end":"2024-01-02T06:00:00Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('cron_latest','team.py',13,1,1,0,1798872092544914,'{"start":"2027-01-01T06:00:00Z","end":"2027-01-01T06:00:00Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('delta_catchup','team.py',15,1,1,0,1798872092550462,'{"start":"2024-01-02T06:00:00Z","end":"2024-01-02T06:00:00Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('delta_latest','team.py',17,1,1,0,1798872092554547,'{"start":"2027-01-01T22:42:19.651279Z","end":"2027-01-01T22:42:19.651279Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('in_flight','team.py',19,1,1,0,1798872092559477,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('left_paused','team.py',21,1,1,0,1798872092565100,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('on_both','team.py',22,1,1,0,1798872092566110,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('on_orders','team.py',23,1,1,0,1798872092567096,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('once','team.py',25,1,1,0,1798872092570613,'{"start":"2024-01-01T00:00:00Z","end":"2024-01-01T00:00:00Z"}','ticks',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('orders','team.py',27,1,1,0,1798872092573611,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('refunds','team.py',29,1,1,0,1798872092576365,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "dags" VALUES('values','team.py',30,1,1,0,1798872092577492,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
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
INSERT INTO "deadlines" VALUES('a13d51fa-e6c8-44e0-920b-57c3c83e6a4c',9,2,'{"reference":"FixedDatetimeDeadline","interval":"P0D","at":"2020-01-01T00:00:00Z","callback":"missed"}',1577836800000000,1,1798872089151772,1798872089163077);
INSERT INTO "deadlines" VALUES('12cda2f8-63f4-4ad8-8f83-cd512b99f164',13,9,'{"reference":"DagRunQueuedAtDeadline","interval":"P36500D","callback":"missed"}',4952472091436643,0,1798872091436643,1798872091436643);
INSERT INTO "deadlines" VALUES('3e289e35-3463-4e80-b1a8-6921aaf3c0b0',14,9,'{"reference":"DagRunQueuedAtDeadline","interval":"P36500D","callback":"missed"}',4952472091456603,0,1798872091456603,1798872091456603);
CREATE TABLE ended_logins (
	login_id TEXT NOT NULL, 
	expires_at BIGINT NOT NULL, 
	CONSTRAINT ended_logins_pk PRIMARY KEY (login_id)
);
INSERT INTO "ended_logins" VALUES('b111c24b21a88ca411f802ce9df4cecf',1798958547000000);
CREATE TABLE errands (
	errand_id TEXT NOT NULL, 
	dag_id TEXT, 
	job TEXT NOT NULL, 
	created_at BIGINT NOT NULL, 
	answer TEXT, 
	CONSTRAINT errands_pk PRIMARY KEY (errand_id), 
	CONSTRAINT errands_dag_id_fk FOREIGN KEY(dag_id) REFERENCES dags (dag_id) ON DELETE CASCADE
);
INSERT INTO "errands" VALUES('5a80da5ba72f02c7a83f09864a5b81cf','calling_back','{"type":"RunCallback","event":"success","reason":"success","run":{"id":11,"dag_id":"calling_back","run_id":"manual__2027-01-02T06:41:31.352449+00:00","run_type":"manual","state":"success","version_id":7,"run_after":"2027-01-02T06:41:31.352449Z","queued_at":"2027-01-02T06:41:31.352449Z","start_date":"2027-01-02T06:41:31.360447Z","end_date":"2027-01-02T06:41:31.360447Z","triggered_by":"rest_api","triggering_user":"admin"},"instance":{"task_id":"t","state":"success","try_number":1,"version_id":7,"operator":"EmptyOperator","pool":"default_pool","queue":"default","queued_at":"2027-01-02T06:41:31.360447Z","start_date":"2027-01-02T06:41:31.360447Z","end_date":"2027-01-02T06:41:31.360447Z"}}',1798872091360447,NULL);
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
INSERT INTO "imported" VALUES('Variable','region','37a776ab32ae225a871cff18282e29ad');
INSERT INTO "imported" VALUES('Variable','limits','067dd8c679699aaed35bcda37cc8a140');
INSERT INTO "imported" VALUES('Variable','empty','3936f40a0b90c6632ebfffef8faa3997');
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
INSERT INTO "input_requests" VALUES(9,'approved',-1,1,'{"subject":"Ship it?","options":["Approve","Reject"]}',1798872089248516,'{"chosen_options":["Approve"],"params_input":{},"at":"2027-01-02T06:41:29.311080Z","by":{"id":"admin","name":"admin"}}',1,'Ship it?',NULL,1798872089311080,'admin','admin');
INSERT INTO "input_requests" VALUES(13,'asking',-1,1,'{"subject":"Go on?","options":["Approve","Reject"]}',1798872091471919,NULL,0,'Go on?',NULL,NULL,NULL,NULL);
CREATE TABLE leadership (
	fence INTEGER NOT NULL, 
	holder TEXT, 
	renewed_at BIGINT, 
	worker_seen_at BIGINT, 
	has_changes BOOLEAN NOT NULL, 
	standby_seen_at BIGINT, 
	worker_key TEXT, 
	logs_archived_to INTEGER, 
	CONSTRAINT leadership_pk PRIMARY KEY (fence)
);
INSERT INTO "leadership" VALUES(1,'a4683211592faa89',1798872089643683,1798872089643683,1,NULL,NULL,NULL);
CREATE TABLE leases (
	launch_id TEXT NOT NULL, 
	executor TEXT NOT NULL, 
	stage INTEGER NOT NULL, 
	ticket TEXT, 
	holder TEXT, 
	log TEXT, 
	stop TEXT, 
	grant TEXT, 
	errand TEXT, 
	delay TEXT, 
	beats INTEGER NOT NULL, 
	mail TEXT NOT NULL, 
	CONSTRAINT leases_pk PRIMARY KEY (launch_id)
);
INSERT INTO "leases" VALUES('12-856a5aa8--1-7d769f90117940eb','CeleryExecutor',0,'0f4b7a10970d5286f97955df824c4c518f655d0cd38af2a7',NULL,'dag_id=away/run_id=offered/task_id=t/attempt=1.log',NULL,'{"launch":{"type":"Launch","id":"12-856a5aa8--1-7d769f90117940eb","path":"sample.py","run":{"id":12,"dag_id":"away","run_id":"offered","run_type":"manual","state":"running","version_id":8,"run_after":"2027-01-02T06:41:31.391163Z","queued_at":"2027-01-02T06:41:31.391163Z","start_date":"2027-01-02T06:41:31.398350Z","triggered_by":"rest_api","triggering_user":"admin"},"instance":{"task_id":"t","state":"queued","try_number":1,"version_id":8,"operator":"_PythonDecoratedOperator","pool":"default_pool","queue":"default","launch_id":"12-856a5aa8--1-7d769f90117940eb","scheduled_at":"2027-01-02T06:41:31.398350Z","queued_at":"2027-01-02T06:41:31.398350Z"}},"generation":3,"timeout":28.0}',NULL,'["The broker at redis://:**@127.0.0.1:55959/0 cannot be used: Error 111 connecting to 127.0.0.1:55959. Connection refused.","Start the broker, or correct [celery] broker_url. No try is used up."]',0,'');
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
INSERT INTO "past_tries" VALUES(1,'flaky',0,1,'failed',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872088292732,1798872088292732,1798872088292732,1798872088388991,NULL,'{"launch_id":"1-4765e7a8-0-c4959febef71cb7e","worker_id":"host-399127fbfe46","due_at":"2027-01-02T06:41:28.388991Z","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 59, in flaky\n    raise ValueError(\"not yet\")\nValueError: not yet"},"hostname":"host","pid":26374,"usage":[0.01,32337920]}');
INSERT INTO "past_tries" VALUES(1,'flaky',1,1,'failed',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872088292732,1798872088292732,1798872088292732,1798872088396303,NULL,'{"launch_id":"1-4765e7a8-1-ce72d9b78b2d2bb8","worker_id":"host-399127fbfe46","due_at":"2027-01-02T06:41:28.396303Z","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 59, in flaky\n    raise ValueError(\"not yet\")\nValueError: not yet"},"hostname":"host","pid":26375,"usage":[0.01,32337920]}');
INSERT INTO "past_tries" VALUES(2,'flaky',0,1,'failed',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872088335139,1798872088335139,1798872088335139,1798872088403744,NULL,'{"launch_id":"2-4765e7a8-0-bed58aead5b82515","worker_id":"host-399127fbfe46","due_at":"2027-01-02T06:41:28.403744Z","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 59, in flaky\n    raise ValueError(\"not yet\")\nValueError: not yet"},"hostname":"host","pid":26377,"usage":[0.01,32305152]}');
INSERT INTO "past_tries" VALUES(2,'flaky',1,1,'failed',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872088335139,1798872088335139,1798872088335139,1798872088442425,NULL,'{"launch_id":"2-4765e7a8-1-4d0cfba9c5e668ca","worker_id":"host-399127fbfe46","due_at":"2027-01-02T06:41:28.442425Z","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 59, in flaky\n    raise ValueError(\"not yet\")\nValueError: not yet"},"hostname":"host","pid":26383,"usage":[0.01,32321536]}');
INSERT INTO "past_tries" VALUES(7,'flaky',0,1,'failed',1,10,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872088988545,1798872088988545,1798872088988545,1798872089052086,NULL,'{"launch_id":"7-4765e7a8-0-d315a3b074488ca5","worker_id":"host-399127fbfe46","due_at":"2027-01-02T06:41:29.052086Z","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 59, in flaky\n    raise ValueError(\"not yet\")\nValueError: not yet"},"hostname":"host","pid":26447,"usage":[0.01,32346112]}');
INSERT INTO "past_tries" VALUES(7,'flaky',1,1,'failed',1,10,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872088988545,1798872088988545,1798872088988545,1798872089056347,NULL,'{"launch_id":"7-4765e7a8-1-81dc082a332359d7","worker_id":"host-399127fbfe46","due_at":"2027-01-02T06:41:29.056347Z","error":{"type":"ValueError","message":"not yet","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 59, in flaky\n    raise ValueError(\"not yet\")\nValueError: not yet"},"hostname":"host","pid":26459,"usage":[0.009,32342016]}');
INSERT INTO "past_tries" VALUES(22,'retrying',-1,1,'failed',1,20,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843358024969,1798843358033018,1798843358057811,1798843358272867,NULL,'{"hostname":"worker","pid":2944}');
INSERT INTO "past_tries" VALUES(27,'flaky',-1,1,'failed',1,31,'_PythonDecoratedOperator','reports',1,'default',1,1798843340991894,1798843341003780,1798843341456193,1798843345525206,NULL,'{"hostname":"worker","pid":2831}');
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
CREATE TABLE receipts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	receipt TEXT NOT NULL, 
	answer TEXT NOT NULL, 
	CONSTRAINT receipts_receipt_unique UNIQUE (receipt)
);
INSERT INTO "receipts" VALUES(1,'host-399127fbfe46:141987961164529','null');
INSERT INTO "receipts" VALUES(2,'host-399127fbfe46:141987961164530','null');
INSERT INTO "receipts" VALUES(3,'host-399127fbfe46:141987961164534','null');
INSERT INTO "receipts" VALUES(4,'host-399127fbfe46:141987961164535','null');
INSERT INTO "receipts" VALUES(5,'host-399127fbfe46:141987961164555','null');
INSERT INTO "receipts" VALUES(6,'host-399127fbfe46:141987961164556','null');
INSERT INTO "receipts" VALUES(7,'host-399127fbfe46:141987961164567','null');
INSERT INTO "receipts" VALUES(8,'host-399127fbfe46:141987961164570','{"chosen_options":["Approve"],"params_input":{},"at":"2027-01-02T06:41:29.311080Z","by":{"id":"admin","name":"admin"}}');
INSERT INTO "receipts" VALUES(9,'host-399127fbfe46:141987961164575','null');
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
	pinned_file TEXT, 
	CONSTRAINT runs_ended_when_final CHECK ((state IN ('success', 'failed')) = (end_date IS NOT NULL)), 
	CONSTRAINT runs_dag_id_fk FOREIGN KEY(dag_id) REFERENCES dags (dag_id) ON DELETE CASCADE
);
INSERT INTO "runs" VALUES(1,'daily','scheduled__2024-01-01T00:00:00+00:00','scheduled','success',1,1704067200000000,1704067200000000,1704067200000000,1704067200000000,1704067200000000,1798872087989025,1798872087989025,1798872088452946,'{}',NULL,'timetable',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(2,'daily','scheduled__2024-01-02T00:00:00+00:00','scheduled','success',1,1704153600000000,1704153600000000,1704153600000000,1704153600000000,1704153600000000,1798872087989025,1798872087989025,1798872088488835,'{}',NULL,'timetable',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(3,'north','scheduled__2024-01-01T00:00:00+00:00__2024-01-01','scheduled','success',5,NULL,NULL,NULL,1704067200000000,1704067200000000,1798872087989025,1798872087989025,1798872088257180,'{}',NULL,'timetable',NULL,NULL,NULL,0,NULL,'2024-01-01',1704067200000000,NULL);
INSERT INTO "runs" VALUES(4,'north','scheduled__2024-01-02T00:00:00+00:00__2024-01-02','scheduled','success',5,NULL,NULL,NULL,1704153600000000,1704153600000000,1798872087989025,1798872087989025,1798872088257180,'{}',NULL,'timetable',NULL,NULL,NULL,0,NULL,'2024-01-02',1704153600000000,NULL);
INSERT INTO "runs" VALUES(5,'reporting','asset_triggered__2027-01-02T06:41:28.292732+00:00_75ebb59c','asset_triggered','success',3,NULL,NULL,NULL,1798872088292732,1798872088292732,1798872088292732,1798872088292732,1798872088292732,'{}',NULL,'asset',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(6,'reporting','asset_triggered__2027-01-02T06:41:28.335139+00:00_a0f2e931','asset_triggered','success',3,NULL,NULL,NULL,1798872088335139,1798872088335139,1798872088335139,1798872088335139,1798872088335139,'{}',NULL,'asset',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(7,'daily','backfill__2023-12-31T00:00:00+00:00','backfill','success',10,1703980800000000,1703980800000000,1703980800000000,1703980800000000,1703980800000000,1798872088787755,1798872088800217,1798872089096844,'{}',NULL,'backfill','admin',NULL,1,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(8,'reporting','asset_triggered__2027-01-02T06:41:28.988545+00:00_31442c04','asset_triggered','success',3,NULL,NULL,NULL,1798872088988545,1798872088988545,1798872088988545,1798872088988545,1798872088988545,'{}',NULL,'asset',NULL,NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(9,'troubled','manual__2027-01-02T06:41:29.151772+00:00','manual','failed',2,NULL,NULL,NULL,1798872089151772,1798872089151772,1798872089151772,1798872089163077,1798872091192102,'{"why":"ünïcode"}','A note','rest_api','admin',NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(10,'regions','asset_triggered__2027-01-02T06:41:31.297376+00:00_0d1288a5','asset_triggered','success',6,NULL,NULL,NULL,1798872091297376,1798872091297376,1798872091297376,1798872091297376,1798872091297376,'{}',NULL,'asset',NULL,NULL,NULL,0,NULL,'2024-01-01',1704067200000000,NULL);
INSERT INTO "runs" VALUES(11,'calling_back','manual__2027-01-02T06:41:31.352449+00:00','manual','success',7,NULL,NULL,NULL,1798872091352449,1798872091352449,1798872091352449,1798872091360447,1798872091360447,'{}',NULL,'rest_api','admin',NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(12,'away','offered','manual','running',8,NULL,NULL,NULL,1798872091391163,1798872091391163,1798872091391163,1798872091398350,NULL,'{}',NULL,'rest_api','admin',NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(13,'unfinished','begun','manual','running',9,NULL,NULL,NULL,1798872091436643,1798872091436643,1798872091436643,1798872091440581,NULL,'{}',NULL,'rest_api','admin',NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(14,'unfinished','queued','manual','queued',9,NULL,NULL,NULL,1798872091456603,1798872091456603,1798872091456603,NULL,NULL,'{}',NULL,'rest_api','admin',NULL,NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(15,'cron_catchup','by_hand','manual','success',12,1717200000000000,1798843340317646,1798843340317646,1798843340317646,1798843340317646,1798843340322526,1798843341133227,1798843341244829,'{}',NULL,'cli','airflow','airflow:f62936db9430e744c71455d0a907dd7f',NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(16,'cron_catchup','scheduled__2024-01-01T06:00:00+00:00','scheduled','success',12,1704088800000000,1704088800000000,1704088800000000,1704088800000000,1704088800000000,1798843340915114,1798843340943048,1798843352197010,'{}',NULL,'timetable',NULL,'airflow:4d71a4e595f6a0cb0935894e91c80b07',NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(17,'cron_catchup','scheduled__2024-01-02T06:00:00+00:00','scheduled','success',12,1704175200000000,1704175200000000,1704175200000000,1704175200000000,1704175200000000,1798843341061890,1798843341132156,1798843352184622,'{}',NULL,'timetable',NULL,'airflow:767fa69a1f4dfc6b9ea3a2c0f0b7feb7',NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(18,'cron_latest','scheduled__2027-01-01T06:00:00+00:00','scheduled','success',14,1798783200000000,1798783200000000,1798783200000000,1798783200000000,1798783200000000,1798843340920939,1798843340944967,1798843352200785,'{}',NULL,'timetable',NULL,'airflow:431fa451cd547e7c896e27902d808c02',NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(19,'delta_catchup','scheduled__2024-01-01T00:00:00+00:00','scheduled','success',16,1704067200000000,1704067200000000,1704067200000000,1704067200000000,1704067200000000,1798843340887713,1798843340939432,1798843350912666,'{}',NULL,'timetable',NULL,'airflow:d34794537481014f98a3804ee5fa49c7',NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(20,'delta_catchup','scheduled__2024-01-02T06:00:00+00:00','scheduled','success',16,1704175200000000,1704175200000000,1704175200000000,1704175200000000,1704175200000000,1798843341089349,1798843341132816,1798843352189158,'{}',NULL,'timetable',NULL,'airflow:ea92385535f519b9679e758dd8e2b024',NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(21,'delta_latest','scheduled__2027-01-01T22:42:19.651279+00:00','scheduled','success',18,1798843339651279,1798843339651279,1798843339651279,1798843339651279,1798843339651279,1798843340926584,1798843340946321,1798843352204742,'{}',NULL,'timetable',NULL,'airflow:f7b8fd6f11763f571a02f8eb2eeef114',NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(22,'in_flight','first','manual','queued',20,NULL,NULL,NULL,1798843357415726,1798843357415726,1798843357418662,NULL,NULL,'{}',NULL,'cli','airflow','airflow:aef10259aaf01f1ff5ce974e366cbaab',NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(23,'in_flight','second','manual','queued',20,NULL,NULL,NULL,1798843358590282,1798843358590282,1798843358593111,NULL,NULL,'{}',NULL,'cli','airflow','airflow:335456b8c03a95229665864a4f8e13c6',NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(24,'on_orders','asset_triggered__2027-01-01T22:42:25.847936+00:00_kYqknriF','asset_triggered','success',24,NULL,NULL,NULL,1798843345847936,1798843345847936,1798843346108153,1798843346118816,1798843356975187,'{}',NULL,'asset',NULL,'airflow:bc0c00452428b4b9630708d014f44e53',NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(25,'once','scheduled__2024-01-01T00:00:00+00:00','scheduled','success',26,1704067200000000,1704067200000000,1704067200000000,1704067200000000,1704067200000000,1798843340906630,1798843340941013,1798843352193209,'{}',NULL,'timetable',NULL,'airflow:1755d221db7e01b9b33da402fbb729cb',NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(26,'orders','first','manual','success',28,NULL,NULL,NULL,1798843340241105,1798843340241105,1798843340243951,1798843341131365,1798843346132640,'{}',NULL,'cli','airflow','airflow:96c2ac76d74b8d1ef55e89006bffe8bc',NULL,0,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES(27,'values','first','manual','success',31,NULL,NULL,NULL,1798843339978415,1798843339978415,1798843339988259,1798843340948515,1798843356979830,'{"city":"Zürich","sizes":[1,2.5,null,true],"deep":{"a":{}}}','Checked by Zoë','cli','airflow','airflow:8bf0a5a6e3464b641490b80bdd5ee351',NULL,0,NULL,NULL,NULL,NULL);
CREATE TABLE schema_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT schema_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "schema_version" VALUES('0002');
CREATE TABLE sources (
	hash TEXT NOT NULL, 
	text TEXT NOT NULL, 
	CONSTRAINT sources_pk PRIMARY KEY (hash)
);
INSERT INTO "sources" VALUES('5b90748d857c6a61fe09c43b9859f8d0','"""DAGs that leave a row of every kind. Their unfinished work waits for a file called `go` in `$SCRATCH`."""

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

with DAG("away"):
    task(print, task_id="t", executor=os.environ.get("FAR_EXECUTOR"))()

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
INSERT INTO "sources" VALUES('e59358351cb6f0d9196640182f0c41fe','"""DAGs that leave a row of every kind. Their unfinished work waits for a file called `go` in `$SCRATCH`."""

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

with DAG("away"):
    task(print, task_id="t", executor=os.environ.get("FAR_EXECUTOR"))()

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
INSERT INTO "task_instances" VALUES(1,'extract',-1,1,'success',0,1,'_PythonDecoratedOperator','default_pool',1,'default',2,1798872087989025,1798872087989025,1798872087989025,1798872088263203,NULL,'{"launch_id":"1-3e5a31de--1-6e93ce0dd07ef377","worker_id":"host-399127fbfe46","length":2,"hostname":"host","pid":26365,"usage":[0.007,32178176]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(2,'extract',-1,1,'success',0,1,'_PythonDecoratedOperator','default_pool',1,'default',2,1798872088292732,1798872088292732,1798872088292732,1798872088334855,NULL,'{"launch_id":"2-3e5a31de--1-0ebc87af5d4fc828","worker_id":"host-399127fbfe46","length":2,"hostname":"host","pid":26369,"usage":[0.008,32178176]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(3,'make',-1,1,'success',0,5,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872087989025,1798872087989025,1798872087989025,1798872088249166,NULL,'{"launch_id":"3-1acc766e--1-48bcfc5e0219db3c","worker_id":"host-399127fbfe46","hostname":"host","pid":26366,"usage":[0.009,32071680]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(4,'make',-1,1,'success',0,5,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872087989025,1798872087989025,1798872087989025,1798872088249002,NULL,'{"launch_id":"4-1acc766e--1-d0a3da1087c02631","worker_id":"host-399127fbfe46","hostname":"host","pid":26368,"usage":[0.007,32088064]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(1,'flaky',0,2,'success',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872088398620,1798872088398620,1798872088398620,1798872088434755,NULL,'{"launch_id":"1-4765e7a8-0-3ded839671dd85aa","worker_id":"host-399127fbfe46","hostname":"host","pid":26384,"usage":[0.008,32059392]}','{"templates_dict":null,"op_args":[],"op_kwargs":{"n":0}}',NULL);
INSERT INTO "task_instances" VALUES(1,'flaky',1,2,'success',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872088398620,1798872088398620,1798872088398620,1798872088450195,NULL,'{"launch_id":"1-4765e7a8-1-ca3ec529a78140fc","worker_id":"host-399127fbfe46","hostname":"host","pid":26387,"usage":[0.008,32075776]}','{"templates_dict":null,"op_args":[],"op_kwargs":{"n":1}}',NULL);
INSERT INTO "task_instances" VALUES(5,'t',-1,1,'success',0,3,'EmptyOperator','default_pool',1,'default',1,NULL,1798872088292732,1798872088292732,1798872088292732,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(2,'flaky',0,2,'success',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872088406970,1798872088406970,1798872088406970,1798872088480190,NULL,'{"launch_id":"2-4765e7a8-0-a7e36d3aa0917ccd","worker_id":"host-399127fbfe46","hostname":"host","pid":26389,"usage":[0.009,31989760]}','{"templates_dict":null,"op_args":[],"op_kwargs":{"n":0}}',NULL);
INSERT INTO "task_instances" VALUES(2,'flaky',1,2,'success',1,1,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872088442732,1798872088442732,1798872088442732,1798872088488567,NULL,'{"launch_id":"2-4765e7a8-1-d489b5f57ec40aa9","worker_id":"host-399127fbfe46","hostname":"host","pid":26391,"usage":[0.009,32059392]}','{"templates_dict":null,"op_args":[],"op_kwargs":{"n":1}}',NULL);
INSERT INTO "task_instances" VALUES(6,'t',-1,1,'success',0,3,'EmptyOperator','default_pool',1,'default',1,NULL,1798872088335139,1798872088335139,1798872088335139,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(7,'extract',-1,1,'success',0,10,'_PythonDecoratedOperator','default_pool',1,'default',2,1798872088800217,1798872088800217,1798872088800217,1798872088988141,NULL,'{"launch_id":"7-3e5a31de--1-00790428c37f7168","worker_id":"host-399127fbfe46","length":2,"hostname":"host","pid":26446,"usage":[0.008,31895552]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(7,'flaky',0,2,'success',1,10,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872089052781,1798872089052781,1798872089052781,1798872089083309,NULL,'{"launch_id":"7-4765e7a8-0-ae5566dbc447ef52","worker_id":"host-399127fbfe46","hostname":"host","pid":26460,"usage":[0.009,32038912]}','{"templates_dict":null,"op_args":[],"op_kwargs":{"n":0}}',NULL);
INSERT INTO "task_instances" VALUES(7,'flaky',1,2,'success',1,10,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872089064613,1798872089064613,1798872089064613,1798872089092143,NULL,'{"launch_id":"7-4765e7a8-1-4b3e96b941736a8f","worker_id":"host-399127fbfe46","hostname":"host","pid":26464,"usage":[0.008,32055296]}','{"templates_dict":null,"op_args":[],"op_kwargs":{"n":1}}',NULL);
INSERT INTO "task_instances" VALUES(8,'t',-1,1,'success',0,3,'EmptyOperator','default_pool',1,'default',1,NULL,1798872088988545,1798872088988545,1798872088988545,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(9,'approved',-1,1,'success',0,2,'ApprovalOperator','default_pool',1,'default',1,1798872089311080,1798872089328590,1798872089163077,1798872089368455,NULL,'{"launch_id":"9-7c57d81d--1-8aaa1ac1874fab5b","worker_id":"host-399127fbfe46","hostname":"host","pid":26486,"usage":[0.015,33026048]}','{"subject":"Ship it?","body":null}',NULL);
INSERT INTO "task_instances" VALUES(9,'divide',-1,1,'failed',0,2,'_PythonDecoratedOperator','default_pool',1,'default',2,1798872091178846,1798872091178846,1798872091178846,1798872091191524,NULL,'{"launch_id":"9-839ecd48--1-98a39abe73b91936","worker_id":"host-399127fbfe46","error":{"type":"ZeroDivisionError","message":"division by zero","traceback":"Traceback (most recent call last):\n  File \"<home>/dags/sample.py\", line 67, in <lambda>\n    waited >> task(lambda: 1 / 0, task_id=\"divide\")() >> EmptyOperator(task_id=\"never\")\n                           ~~^~~\nZeroDivisionError: division by zero"},"hostname":"host","pid":26795,"usage":[0.007,31899648]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(9,'never',-1,0,'success',0,2,'EmptyOperator','default_pool',1,'default',1,NULL,NULL,1798872091192102,1798872091215196,NULL,'{}',NULL,'Done by hand');
INSERT INTO "task_instances" VALUES(9,'waited',-1,1,'success',0,2,'TimeDeltaSensor','default_pool',1,'default',3,1798872091158002,1798872091158002,1798872089163077,1798872091178422,NULL,'{"launch_id":"9-44348081--1-bcc8fbdd26f0e1a5","worker_id":"host-399127fbfe46","hostname":"host","pid":26500,"usage":[0.014,31637504]}','{"delta":"0:00:02"}',NULL);
INSERT INTO "task_instances" VALUES(10,'t',-1,1,'success',0,6,'EmptyOperator','default_pool',1,'default',1,NULL,1798872091297376,1798872091297376,1798872091297376,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(11,'t',-1,1,'success',0,7,'EmptyOperator','default_pool',1,'default',1,NULL,1798872091360447,1798872091360447,1798872091360447,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(12,'t',-1,1,'queued',0,8,'_PythonDecoratedOperator','default_pool',1,'default',1,1798872091398350,1798872091398350,NULL,NULL,NULL,'{"launch_id":"12-856a5aa8--1-7d769f90117940eb"}',NULL,NULL);
INSERT INTO "task_instances" VALUES(13,'asking',-1,1,'awaiting_input',0,9,'ApprovalOperator','default_pool',1,'default',2,1798872091440581,1798872091440581,1798872091440581,NULL,NULL,'{"launch_id":"13-4f91d53c--1-27e8eddeee822576","worker_id":"host-399127fbfe46","deferral":{"trigger":{"classpath":"","kwargs":"{}"},"method":"execute_complete","kwargs":"{}","awaits_input":true},"hostname":"host","pid":26823,"usage":[0.007,32960512]}','{"subject":"Go on?","body":null}',NULL);
INSERT INTO "task_instances" VALUES(13,'deferred',-1,1,'deferred',0,9,'FileSensor','default_pool',1,'default',2,1798872091440581,1798872091440581,1798872091440581,NULL,NULL,'{"launch_id":"13-a364e89a--1-30965ec05b3e77bc","worker_id":"host-399127fbfe46","due_at":"2126-12-09T06:41:31.499202Z","deferral":{"trigger":{"classpath":"downwind.operators.files._PathTrigger","kwargs":"{\"filepath\":\"<home>/scratch/go\",\"recursive\":false,\"poke_interval\":0.2}"},"method":"execute_complete","kwargs":"{}"},"hostname":"host","pid":26839,"usage":[0.007,31653888]}','{"filepath":"<home>/scratch/go","fs_conn_id":"fs_default"}',NULL);
INSERT INTO "task_instances" VALUES(13,'large',-1,1,'success',0,9,'_PythonDecoratedOperator','default_pool',1,'default',2,1798872091440581,1798872091440581,1798872091440581,1798872091501468,NULL,'{"launch_id":"13-596b29be--1-b346e38814876953","worker_id":"host-399127fbfe46","hostname":"host","pid":26840,"usage":[0.007,31940608]}','{"templates_dict":null,"op_args":[],"op_kwargs":{}}',NULL);
INSERT INTO "task_instances" VALUES(13,'last',-1,0,'none',0,9,'_PythonDecoratedOperator','default_pool',1,'default',1,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(13,'rescheduled',-1,1,'up_for_reschedule',0,9,'FileSensor','default_pool',1,'default',2,1798872091440581,1798872091440581,1798872091440581,1798872091511767,NULL,'{"launch_id":"13-aee6d80d--1-405e9908f4541fc6","worker_id":"host-399127fbfe46","due_at":"2027-01-02T06:41:33.510718Z","first_poke_at":"2027-01-02T06:41:31.440581Z","reschedules":1,"hostname":"host","pid":26841,"usage":[0.007,31670272]}','{"filepath":"<home>/scratch/go","fs_conn_id":"fs_default"}',NULL);
INSERT INTO "task_instances" VALUES(13,'running',-1,1,'running',1,9,'_PythonDecoratedOperator','narrow',1,'default',2,1798872091440581,1798872091440581,1798872091440581,NULL,NULL,'{"launch_id":"13-2f21896f--1-adf05b5fe3b2e09a","worker_id":"host-399127fbfe46"}',NULL,NULL);
INSERT INTO "task_instances" VALUES(14,'asking',-1,0,'none',0,9,'ApprovalOperator','default_pool',1,'default',2,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(14,'deferred',-1,0,'none',0,9,'FileSensor','default_pool',1,'default',2,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(14,'large',-1,0,'none',0,9,'_PythonDecoratedOperator','default_pool',1,'default',2,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(14,'last',-1,0,'none',0,9,'_PythonDecoratedOperator','default_pool',1,'default',1,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(14,'rescheduled',-1,0,'none',0,9,'FileSensor','default_pool',1,'default',2,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(14,'running',-1,0,'none',1,9,'_PythonDecoratedOperator','narrow',1,'default',2,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(16,'work',-1,1,'success',0,12,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843340969296,1798843341417784,1798843350731051,1798843351056320,NULL,'{"hostname":"worker","pid":2861}',NULL,NULL);
INSERT INTO "task_instances" VALUES(17,'work',-1,1,'success',0,12,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843341171899,1798843341744913,1798843350797872,1798843351203859,NULL,'{"hostname":"worker","pid":2862}',NULL,NULL);
INSERT INTO "task_instances" VALUES(18,'work',-1,1,'success',0,14,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843340972283,1798843341744913,1798843351151877,1798843351452229,NULL,'{"hostname":"worker","pid":2864}',NULL,NULL);
INSERT INTO "task_instances" VALUES(19,'work',-1,1,'success',0,16,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843340962094,1798843341417784,1798843350587404,1798843350708997,NULL,'{"hostname":"worker","pid":2858}',NULL,NULL);
INSERT INTO "task_instances" VALUES(20,'work',-1,1,'success',0,16,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843341192133,1798843341744913,1798843350905497,1798843351322846,NULL,'{"hostname":"worker","pid":2863}',NULL,NULL);
INSERT INTO "task_instances" VALUES(21,'work',-1,1,'success',0,18,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843340975405,1798843341744913,1798843351288050,1798843351537417,NULL,'{"hostname":"worker","pid":2866}',NULL,NULL);
INSERT INTO "task_instances" VALUES(22,'work',-1,1,'success',0,20,'_PythonDecoratedOperator','default_pool',1,'default',3,1798843358024969,1798843358033018,1798843358051932,1798843358223700,NULL,'{"hostname":"worker","pid":2943}',NULL,NULL);
INSERT INTO "task_instances" VALUES(22,'slow',-1,1,'failed',3,20,'_PythonDecoratedOperator','default_pool',1,'default',2,1798843358799689,1798843358807566,1798843358824048,1798872092560993,NULL,'{"error":{"type":"Interrupted","message":"It was under way in Airflow when it was imported, so its outcome is unknown."},"hostname":"worker","pid":2947}',NULL,NULL);
INSERT INTO "task_instances" VALUES(22,'after',-1,0,'none',0,20,'_PythonDecoratedOperator','default_pool',1,'default',1,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(22,'retrying',-1,1,'up_for_retry',1,20,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843358024969,1798843358033018,1798843358057811,1798843358272867,NULL,'{"due_at":"2027-01-02T06:41:32.560993Z","hostname":"worker","pid":2944}',NULL,NULL);
INSERT INTO "task_instances" VALUES(22,'sensor',-1,1,'up_for_reschedule',0,20,'PythonSensor','default_pool',1,'default',1,1798843358024969,1798843358033018,1798843358264921,1798843358377636,NULL,'{"due_at":"2027-01-02T06:41:32.560993Z","first_poke_at":"2027-01-01T22:42:38.264921Z","hostname":"worker","pid":2945}',NULL,NULL);
INSERT INTO "task_instances" VALUES(23,'work',-1,0,'none',0,20,'_PythonDecoratedOperator','default_pool',1,'default',3,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(23,'slow',-1,0,'none',3,20,'_PythonDecoratedOperator','default_pool',1,'default',2,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(23,'after',-1,0,'none',0,20,'_PythonDecoratedOperator','default_pool',1,'default',1,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(23,'retrying',-1,0,'none',1,20,'_PythonDecoratedOperator','default_pool',1,'default',1,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(23,'sensor',-1,0,'none',0,20,'PythonSensor','default_pool',1,'default',1,NULL,NULL,NULL,NULL,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(24,'work',-1,1,'success',0,24,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843346124611,1798843346197280,1798843356221801,1798843356340394,NULL,'{"hostname":"worker","pid":2935}',NULL,NULL);
INSERT INTO "task_instances" VALUES(25,'work',-1,1,'success',0,26,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843340966117,1798843341417784,1798843350702598,1798843351154285,NULL,'{"hostname":"worker","pid":2860}',NULL,NULL);
INSERT INTO "task_instances" VALUES(26,'work',-1,1,'success',0,28,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843341212005,1798843341417784,1798843345624036,1798843345820507,NULL,'{"hostname":"worker","pid":2846}',NULL,NULL);
INSERT INTO "task_instances" VALUES(27,'produce',-1,1,'success',0,31,'_PythonDecoratedOperator','default_pool',1,'default',3,1798843340991894,1798843341003780,1798843341479133,1798843345500618,NULL,'{"length":2,"hostname":"worker","pid":2830}',NULL,NULL);
INSERT INTO "task_instances" VALUES(27,'double',0,1,'success',0,31,'_PythonDecoratedOperator','default_pool',1,'default',2,1798843346185638,1798843346197280,1798843351389118,1798843351635997,NULL,'{"length":1,"hostname":"worker","pid":2867}',NULL,NULL);
INSERT INTO "task_instances" VALUES(27,'gather',-1,1,'success',0,31,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843352209989,1798843352220012,1798843356670143,1798843356843367,NULL,'{"hostname":"worker","pid":2939}',NULL,NULL);
INSERT INTO "task_instances" VALUES(27,'pickled',-1,1,'success',0,31,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843340991894,1798843341003780,1798843341426040,1798843345659592,NULL,'{"hostname":"worker","pid":2828}',NULL,NULL);
INSERT INTO "task_instances" VALUES(27,'flaky',-1,2,'success',1,31,'_PythonDecoratedOperator','reports',1,'default',1,1798843346185638,1798843346197280,1798843356361737,1798843356468023,NULL,'{"hostname":"worker","pid":2936}',NULL,'Known to be flaky');
INSERT INTO "task_instances" VALUES(27,'choose',-1,1,'success',0,31,'_BranchPythonDecoratedOperator','default_pool',1,'default',3,1798843340991894,1798843341003780,1798843341440001,1798843345631448,NULL,'{"skips":["not_taken"],"hostname":"worker","pid":2829}',NULL,NULL);
INSERT INTO "task_instances" VALUES(27,'taken',-1,1,'success',0,31,'_PythonDecoratedOperator','default_pool',1,'default',1,1798843346185638,1798843346266620,1798843356497281,1798843356619423,NULL,'{"hostname":"worker","pid":2937}',NULL,NULL);
INSERT INTO "task_instances" VALUES(27,'not_taken',-1,0,'skipped',0,31,'_PythonDecoratedOperator','default_pool',1,'default',1,NULL,NULL,1798843345614418,1798843345614418,NULL,'{}',NULL,NULL);
INSERT INTO "task_instances" VALUES(27,'double',1,1,'success',0,31,'_PythonDecoratedOperator','default_pool',1,'default',2,1798843346185638,1798843346197280,1798843351570906,1798843351713148,NULL,'{"length":1,"hostname":"worker","pid":2868}',NULL,NULL);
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
INSERT INTO "task_state" VALUES(1,'extract',-1,'cursor','{"page": 7}',1798872088228192,1801464088227223);
INSERT INTO "task_state" VALUES(2,'extract',-1,'cursor','{"page": 7}',1798872088326753,1801464088324783);
INSERT INTO "task_state" VALUES(7,'extract',-1,'cursor','{"page": 7}',1798872088956674,1801464088954097);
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
INSERT INTO "transitions" VALUES(1,1,NULL,-1,0,'none','queued','it was triggered by timetable',1798872087989025);
INSERT INTO "transitions" VALUES(2,1,NULL,-1,0,'queued','running','there was room for it',1798872087989025);
INSERT INTO "transitions" VALUES(3,2,NULL,-1,0,'none','queued','it was triggered by timetable',1798872087989025);
INSERT INTO "transitions" VALUES(4,2,NULL,-1,0,'queued','running','there was room for it',1798872087989025);
INSERT INTO "transitions" VALUES(5,3,NULL,-1,0,'none','queued','it was triggered by timetable',1798872087989025);
INSERT INTO "transitions" VALUES(6,3,NULL,-1,0,'queued','running','there was room for it',1798872087989025);
INSERT INTO "transitions" VALUES(7,4,NULL,-1,0,'none','queued','it was triggered by timetable',1798872087989025);
INSERT INTO "transitions" VALUES(8,4,NULL,-1,0,'queued','running','there was room for it',1798872087989025);
INSERT INTO "transitions" VALUES(9,4,'make',-1,0,'none','scheduled','its dependencies are met',1798872087989025);
INSERT INTO "transitions" VALUES(10,3,'make',-1,0,'none','scheduled','its dependencies are met',1798872087989025);
INSERT INTO "transitions" VALUES(11,1,'extract',-1,0,'none','scheduled','its dependencies are met',1798872087989025);
INSERT INTO "transitions" VALUES(12,1,'extract',-1,1,'scheduled','running','a slot was free',1798872087989025);
INSERT INTO "transitions" VALUES(13,3,'make',-1,1,'scheduled','running','a slot was free',1798872087989025);
INSERT INTO "transitions" VALUES(14,4,'make',-1,1,'scheduled','running','a slot was free',1798872087989025);
INSERT INTO "transitions" VALUES(15,4,'make',-1,1,'running','success','it succeeded',1798872088249002);
INSERT INTO "transitions" VALUES(16,3,'make',-1,1,'running','success','it succeeded',1798872088249166);
INSERT INTO "transitions" VALUES(17,3,NULL,-1,0,'running','success','success',1798872088257180);
INSERT INTO "transitions" VALUES(18,4,NULL,-1,0,'running','success','success',1798872088257180);
INSERT INTO "transitions" VALUES(19,1,'extract',-1,1,'running','success','it succeeded',1798872088263203);
INSERT INTO "transitions" VALUES(20,2,'extract',-1,0,'none','scheduled','its dependencies are met',1798872088292732);
INSERT INTO "transitions" VALUES(21,1,'flaky',0,0,'none','scheduled','its dependencies are met',1798872088292732);
INSERT INTO "transitions" VALUES(22,1,'flaky',1,0,'none','scheduled','its dependencies are met',1798872088292732);
INSERT INTO "transitions" VALUES(23,5,NULL,-1,0,'none','queued','it was triggered by asset',1798872088292732);
INSERT INTO "transitions" VALUES(24,5,NULL,-1,0,'queued','running','there was room for it',1798872088292732);
INSERT INTO "transitions" VALUES(25,5,'t',-1,1,'none','success','it has nothing to do',1798872088292732);
INSERT INTO "transitions" VALUES(26,5,NULL,-1,0,'running','success','success',1798872088292732);
INSERT INTO "transitions" VALUES(27,2,'extract',-1,1,'scheduled','running','a slot was free',1798872088292732);
INSERT INTO "transitions" VALUES(28,1,'flaky',0,1,'scheduled','running','a slot was free',1798872088292732);
INSERT INTO "transitions" VALUES(29,1,'flaky',1,1,'scheduled','running','a slot was free',1798872088292732);
INSERT INTO "transitions" VALUES(30,2,'extract',-1,1,'running','success','it succeeded',1798872088334855);
INSERT INTO "transitions" VALUES(31,2,'flaky',0,0,'none','scheduled','its dependencies are met',1798872088335139);
INSERT INTO "transitions" VALUES(32,2,'flaky',1,0,'none','scheduled','its dependencies are met',1798872088335139);
INSERT INTO "transitions" VALUES(33,6,NULL,-1,0,'none','queued','it was triggered by asset',1798872088335139);
INSERT INTO "transitions" VALUES(34,6,NULL,-1,0,'queued','running','there was room for it',1798872088335139);
INSERT INTO "transitions" VALUES(35,6,'t',-1,1,'none','success','it has nothing to do',1798872088335139);
INSERT INTO "transitions" VALUES(36,6,NULL,-1,0,'running','success','success',1798872088335139);
INSERT INTO "transitions" VALUES(37,2,'flaky',0,1,'scheduled','running','a slot was free',1798872088335139);
INSERT INTO "transitions" VALUES(38,2,'flaky',1,1,'scheduled','running','a slot was free',1798872088335139);
INSERT INTO "transitions" VALUES(39,1,'flaky',0,1,'running','up_for_retry','ValueError: not yet',1798872088388991);
INSERT INTO "transitions" VALUES(40,1,'flaky',1,1,'running','up_for_retry','ValueError: not yet',1798872088396303);
INSERT INTO "transitions" VALUES(41,1,'flaky',0,1,'up_for_retry','scheduled','its retry is due',1798872088398620);
INSERT INTO "transitions" VALUES(42,1,'flaky',1,1,'up_for_retry','scheduled','its retry is due',1798872088398620);
INSERT INTO "transitions" VALUES(43,1,'flaky',0,2,'scheduled','running','a slot was free',1798872088398620);
INSERT INTO "transitions" VALUES(44,1,'flaky',1,2,'scheduled','running','a slot was free',1798872088398620);
INSERT INTO "transitions" VALUES(45,2,'flaky',0,1,'running','up_for_retry','ValueError: not yet',1798872088403744);
INSERT INTO "transitions" VALUES(46,2,'flaky',0,1,'up_for_retry','scheduled','its retry is due',1798872088406970);
INSERT INTO "transitions" VALUES(47,2,'flaky',0,2,'scheduled','running','a slot was free',1798872088406970);
INSERT INTO "transitions" VALUES(48,1,'flaky',0,2,'running','success','it succeeded',1798872088434755);
INSERT INTO "transitions" VALUES(49,2,'flaky',1,1,'running','up_for_retry','ValueError: not yet',1798872088442425);
INSERT INTO "transitions" VALUES(50,2,'flaky',1,1,'up_for_retry','scheduled','its retry is due',1798872088442732);
INSERT INTO "transitions" VALUES(51,2,'flaky',1,2,'scheduled','running','a slot was free',1798872088442732);
INSERT INTO "transitions" VALUES(52,1,'flaky',1,2,'running','success','it succeeded',1798872088450195);
INSERT INTO "transitions" VALUES(53,1,NULL,-1,0,'running','success','success',1798872088452946);
INSERT INTO "transitions" VALUES(54,2,'flaky',0,2,'running','success','it succeeded',1798872088480190);
INSERT INTO "transitions" VALUES(55,2,'flaky',1,2,'running','success','it succeeded',1798872088488567);
INSERT INTO "transitions" VALUES(56,2,NULL,-1,0,'running','success','success',1798872088488835);
INSERT INTO "transitions" VALUES(57,7,NULL,-1,0,'none','queued','it was triggered by admin',1798872088787755);
INSERT INTO "transitions" VALUES(58,7,NULL,-1,0,'queued','running','there was room for it',1798872088800217);
INSERT INTO "transitions" VALUES(59,7,'extract',-1,0,'none','scheduled','its dependencies are met',1798872088800217);
INSERT INTO "transitions" VALUES(60,7,'extract',-1,1,'scheduled','running','a slot was free',1798872088800217);
INSERT INTO "transitions" VALUES(61,7,'extract',-1,1,'running','success','it succeeded',1798872088988141);
INSERT INTO "transitions" VALUES(62,7,'flaky',0,0,'none','scheduled','its dependencies are met',1798872088988545);
INSERT INTO "transitions" VALUES(63,7,'flaky',1,0,'none','scheduled','its dependencies are met',1798872088988545);
INSERT INTO "transitions" VALUES(64,8,NULL,-1,0,'none','queued','it was triggered by asset',1798872088988545);
INSERT INTO "transitions" VALUES(65,8,NULL,-1,0,'queued','running','there was room for it',1798872088988545);
INSERT INTO "transitions" VALUES(66,8,'t',-1,1,'none','success','it has nothing to do',1798872088988545);
INSERT INTO "transitions" VALUES(67,8,NULL,-1,0,'running','success','success',1798872088988545);
INSERT INTO "transitions" VALUES(68,7,'flaky',0,1,'scheduled','running','a slot was free',1798872088988545);
INSERT INTO "transitions" VALUES(69,7,'flaky',1,1,'scheduled','running','a slot was free',1798872088988545);
INSERT INTO "transitions" VALUES(70,7,'flaky',0,1,'running','up_for_retry','ValueError: not yet',1798872089052086);
INSERT INTO "transitions" VALUES(71,7,'flaky',0,1,'up_for_retry','scheduled','its retry is due',1798872089052781);
INSERT INTO "transitions" VALUES(72,7,'flaky',0,2,'scheduled','running','a slot was free',1798872089052781);
INSERT INTO "transitions" VALUES(73,7,'flaky',1,1,'running','up_for_retry','ValueError: not yet',1798872089056347);
INSERT INTO "transitions" VALUES(74,7,'flaky',1,1,'up_for_retry','scheduled','its retry is due',1798872089064613);
INSERT INTO "transitions" VALUES(75,7,'flaky',1,2,'scheduled','running','a slot was free',1798872089064613);
INSERT INTO "transitions" VALUES(76,7,'flaky',0,2,'running','success','it succeeded',1798872089083309);
INSERT INTO "transitions" VALUES(77,7,'flaky',1,2,'running','success','it succeeded',1798872089092143);
INSERT INTO "transitions" VALUES(78,7,NULL,-1,0,'running','success','success',1798872089096844);
INSERT INTO "transitions" VALUES(79,9,NULL,-1,0,'none','queued','it was triggered by admin',1798872089151772);
INSERT INTO "transitions" VALUES(80,9,NULL,-1,0,'queued','running','there was room for it',1798872089163077);
INSERT INTO "transitions" VALUES(81,9,'approved',-1,0,'none','scheduled','its dependencies are met',1798872089163077);
INSERT INTO "transitions" VALUES(82,9,'waited',-1,0,'none','scheduled','its dependencies are met',1798872089163077);
INSERT INTO "transitions" VALUES(83,9,'waited',-1,1,'scheduled','running','a slot was free',1798872089163077);
INSERT INTO "transitions" VALUES(84,9,'approved',-1,1,'scheduled','running','a slot was free',1798872089163077);
INSERT INTO "transitions" VALUES(85,9,'waited',-1,1,'running','deferred','it waits for downwind.operators.clock.DateTimeTrigger',1798872089211075);
INSERT INTO "transitions" VALUES(86,9,'approved',-1,1,'running','awaiting_input','it waits for a person''s answer',1798872089277817);
INSERT INTO "transitions" VALUES(87,9,'approved',-1,1,'awaiting_input','scheduled','admin answered',1798872089311080);
INSERT INTO "transitions" VALUES(88,9,'approved',-1,1,'scheduled','running','it resumes',1798872089328590);
INSERT INTO "transitions" VALUES(89,9,'approved',-1,1,'running','success','it succeeded',1798872089368455);
INSERT INTO "transitions" VALUES(90,9,'waited',-1,1,'deferred','scheduled','its trigger fired',1798872091158002);
INSERT INTO "transitions" VALUES(91,9,'waited',-1,1,'scheduled','running','it resumes',1798872091158002);
INSERT INTO "transitions" VALUES(92,9,'waited',-1,1,'running','success','it succeeded',1798872091178422);
INSERT INTO "transitions" VALUES(93,9,'divide',-1,0,'none','scheduled','its dependencies are met',1798872091178846);
INSERT INTO "transitions" VALUES(94,9,'divide',-1,1,'scheduled','running','a slot was free',1798872091178846);
INSERT INTO "transitions" VALUES(95,9,'divide',-1,1,'running','failed','ZeroDivisionError: division by zero',1798872091191524);
INSERT INTO "transitions" VALUES(96,9,'never',-1,0,'none','upstream_failed','its trigger rule all_success cannot be met (upstream: 1 failed)',1798872091192102);
INSERT INTO "transitions" VALUES(97,9,NULL,-1,0,'running','failed','task_failure',1798872091192102);
INSERT INTO "transitions" VALUES(98,9,'never',-1,0,'upstream_failed','success','admin marked it',1798872091215196);
INSERT INTO "transitions" VALUES(99,10,NULL,-1,0,'none','queued','it was triggered by asset',1798872091297376);
INSERT INTO "transitions" VALUES(100,10,NULL,-1,0,'queued','running','there was room for it',1798872091297376);
INSERT INTO "transitions" VALUES(101,10,'t',-1,1,'none','success','it has nothing to do',1798872091297376);
INSERT INTO "transitions" VALUES(102,10,NULL,-1,0,'running','success','success',1798872091297376);
INSERT INTO "transitions" VALUES(103,11,NULL,-1,0,'none','queued','it was triggered by admin',1798872091352449);
INSERT INTO "transitions" VALUES(104,11,NULL,-1,0,'queued','running','there was room for it',1798872091360447);
INSERT INTO "transitions" VALUES(105,11,'t',-1,1,'none','success','it has nothing to do',1798872091360447);
INSERT INTO "transitions" VALUES(106,11,NULL,-1,0,'running','success','success',1798872091360447);
INSERT INTO "transitions" VALUES(107,12,NULL,-1,0,'none','queued','it was triggered by admin',1798872091391163);
INSERT INTO "transitions" VALUES(108,12,NULL,-1,0,'queued','running','there was room for it',1798872091398350);
INSERT INTO "transitions" VALUES(109,12,'t',-1,0,'none','scheduled','its dependencies are met',1798872091398350);
INSERT INTO "transitions" VALUES(110,12,'t',-1,1,'scheduled','queued','a slot was free',1798872091398350);
INSERT INTO "transitions" VALUES(111,13,NULL,-1,0,'none','queued','it was triggered by admin',1798872091436643);
INSERT INTO "transitions" VALUES(112,13,NULL,-1,0,'queued','running','there was room for it',1798872091440581);
INSERT INTO "transitions" VALUES(113,13,'asking',-1,0,'none','scheduled','its dependencies are met',1798872091440581);
INSERT INTO "transitions" VALUES(114,13,'deferred',-1,0,'none','scheduled','its dependencies are met',1798872091440581);
INSERT INTO "transitions" VALUES(115,13,'large',-1,0,'none','scheduled','its dependencies are met',1798872091440581);
INSERT INTO "transitions" VALUES(116,13,'rescheduled',-1,0,'none','scheduled','its dependencies are met',1798872091440581);
INSERT INTO "transitions" VALUES(117,13,'running',-1,0,'none','scheduled','its dependencies are met',1798872091440581);
INSERT INTO "transitions" VALUES(118,13,'asking',-1,1,'scheduled','running','a slot was free',1798872091440581);
INSERT INTO "transitions" VALUES(119,13,'deferred',-1,1,'scheduled','running','a slot was free',1798872091440581);
INSERT INTO "transitions" VALUES(120,13,'large',-1,1,'scheduled','running','a slot was free',1798872091440581);
INSERT INTO "transitions" VALUES(121,13,'rescheduled',-1,1,'scheduled','running','a slot was free',1798872091440581);
INSERT INTO "transitions" VALUES(122,13,'running',-1,1,'scheduled','running','a slot was free',1798872091440581);
INSERT INTO "transitions" VALUES(123,14,NULL,-1,0,'none','queued','it was triggered by admin',1798872091456603);
INSERT INTO "transitions" VALUES(124,13,'asking',-1,1,'running','awaiting_input','it waits for a person''s answer',1798872091495719);
INSERT INTO "transitions" VALUES(125,13,'deferred',-1,1,'running','deferred','it waits for downwind.operators.files._PathTrigger',1798872091500557);
INSERT INTO "transitions" VALUES(126,13,'large',-1,1,'running','success','it succeeded',1798872091501468);
INSERT INTO "transitions" VALUES(127,13,'rescheduled',-1,1,'running','up_for_reschedule','its condition is not met yet',1798872091511767);
CREATE TABLE users (
	username TEXT NOT NULL, 
	password_hash TEXT, 
	roles TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	identity TEXT, 
	CONSTRAINT users_pk PRIMARY KEY (username), 
	CONSTRAINT users_identity_unique UNIQUE (identity)
);
INSERT INTO "users" VALUES('admin','$argon2id$v=19$m=19456,t=2,p=1$4WKSNiDkwSZSMhaODV6W+A$V52kvopNKClpGJwhefHoPbOyoUTPqAx/Gfd4hPM/wtE','["Admin"]','794a4ac631ebeb36',NULL);
INSERT INTO "users" VALUES('reader','$argon2id$v=19$m=19456,t=2,p=1$2KIK+UADSbr5Ivsi+7YVrg$mhmKGaDzx0Iz+uR/kpMIKhHoWxBzWykG8RfUh8AxEf4','["Viewer"]','4811134e477f3ae3',NULL);
CREATE TABLE variables (
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	description TEXT, 
	CONSTRAINT variables_pk PRIMARY KEY ("key")
);
INSERT INTO "variables" VALUES('région','gAAAAABrOJwXCcVo4zZ9uKZ9B5ymC8IQGEj90Zq5L_LbrhbT6KRnbP4ZE21mfO5ln5X12IpwB0vx6zUBDjdU7_Of17ky0nBqRQ==','Two
lines');
INSERT INTO "variables" VALUES('region','gAAAAABrOJwcTBK3GaRk7jFCqJkur3I2RdJ23uVYshw5gS_VasPtOvzJ4b5V7rSD51HXn-bgklMhcP1mhFiubNMn4FaYXIuSkw==','Where we sell');
INSERT INTO "variables" VALUES('limits','gAAAAABrOJwcqpkAnwgIVdemH-xc2ndZ3rjZk0ydTVcNI9lZTLMOfewBwI0jlsqAyaPtvh3Noml3AXyk1QlfO1jq9iQ7E8nFJQ==',NULL);
INSERT INTO "variables" VALUES('empty','gAAAAABrOJwcp-pc6b57KfkLrLVR66PPiuSI2AFblx94pA6eOKXPScw8lZ7B-ID0iJ4muQaOUpidweF3TWASALwuTVNgBwrBWA==',NULL);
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
INSERT INTO "xcoms" VALUES(1,'extract',-1,'return_value','[0,1]',NULL,1798872088292732);
INSERT INTO "xcoms" VALUES(2,'extract',-1,'return_value','[0,1]',NULL,1798872088335139);
INSERT INTO "xcoms" VALUES(1,'flaky',0,'return_value','0',NULL,1798872088442732);
INSERT INTO "xcoms" VALUES(1,'flaky',1,'return_value','10',NULL,1798872088452946);
INSERT INTO "xcoms" VALUES(2,'flaky',0,'return_value','0',NULL,1798872088485596);
INSERT INTO "xcoms" VALUES(2,'flaky',1,'return_value','10',NULL,1798872088488835);
INSERT INTO "xcoms" VALUES(7,'extract',-1,'return_value','[0,1]',NULL,1798872088988545);
INSERT INTO "xcoms" VALUES(7,'flaky',0,'return_value','0',NULL,1798872089084513);
INSERT INTO "xcoms" VALUES(7,'flaky',1,'return_value','10',NULL,1798872089096844);
INSERT INTO "xcoms" VALUES(9,'approved',-1,'return_value','{"chosen_options":["Approve"],"params_input":{},"responded_at":{"__classname__":"datetime.datetime","__version__":2,"__data__":{"timestamp":1798872089.31108,"tz":{"__classname__":"builtins.tuple","__version__":1,"__data__":["UTC","pendulum.tz.timezone.Timezone",1,true]}}},"responded_by_user":{"id":"admin","name":"admin"}}',NULL,1798872089370764);
INSERT INTO "xcoms" VALUES(13,'large',-1,'return_value','','3eb3cfc942b9073692270314798a657f.json',1798872091502942);
INSERT INTO "xcoms" VALUES(16,'work',-1,'return_value','"done"',NULL,1798843351045355);
INSERT INTO "xcoms" VALUES(17,'work',-1,'return_value','"done"',NULL,1798843351195518);
INSERT INTO "xcoms" VALUES(18,'work',-1,'return_value','"done"',NULL,1798843351442661);
INSERT INTO "xcoms" VALUES(19,'work',-1,'return_value','"done"',NULL,1798843350700158);
INSERT INTO "xcoms" VALUES(20,'work',-1,'return_value','"done"',NULL,1798843351313216);
INSERT INTO "xcoms" VALUES(21,'work',-1,'return_value','"done"',NULL,1798843351530075);
INSERT INTO "xcoms" VALUES(22,'work',-1,'return_value','"done"',NULL,1798843358215642);
INSERT INTO "xcoms" VALUES(24,'work',-1,'return_value','"done"',NULL,1798843356337564);
INSERT INTO "xcoms" VALUES(25,'work',-1,'return_value','"done"',NULL,1798843351138640);
INSERT INTO "xcoms" VALUES(26,'work',-1,'return_value','"done"',NULL,1798843345817737);
INSERT INTO "xcoms" VALUES(27,'produce',-1,'when','{"__classname__": "datetime.datetime", "__version__": 2, "__data__": {"timestamp": 1704067200.0, "tz": {"__classname__": "builtins.tuple", "__version__": 1, "__data__": ["UTC", "pendulum.tz.timezone.FixedTimezone", 1, true]}}}',NULL,1798843345404530);
INSERT INTO "xcoms" VALUES(27,'produce',-1,'price','{"__classname__": "decimal.Decimal", "__version__": 1, "__data__": 1.5}',NULL,1798843345426122);
INSERT INTO "xcoms" VALUES(27,'produce',-1,'text','"{\"city\": \"Z\u00fcrich\"}"',NULL,1798843345440204);
INSERT INTO "xcoms" VALUES(27,'produce',-1,'number_as_text','"42"',NULL,1798843345462339);
INSERT INTO "xcoms" VALUES(27,'produce',-1,'return_value','[1, 2]',NULL,1798843345497173);
INSERT INTO "xcoms" VALUES(27,'choose',-1,'skipmixin_key','{"followed": ["taken"]}',NULL,1798843345590443);
INSERT INTO "xcoms" VALUES(27,'pickled',-1,'plain','{"rows": [1, 2.5, null]}',NULL,1798843345630162);
INSERT INTO "xcoms" VALUES(27,'pickled',-1,'object','{"__classname__": "decimal.Decimal", "__version__": 1, "__data__": 2.5}',NULL,1798843345652183);
INSERT INTO "xcoms" VALUES(27,'double',0,'return_value','2',NULL,1798843351630590);
INSERT INTO "xcoms" VALUES(27,'double',1,'return_value','4',NULL,1798843351707970);
INSERT INTO "xcoms" VALUES(27,'taken',-1,'return_value','"done"',NULL,1798843356616805);
INSERT INTO "xcoms" VALUES(27,'gather',-1,'return_value','[6, "2024-01-01 00:00:00+00:00", "1.5", "{\"city\": \"Z\u00fcrich\"}", "42", "str"]',NULL,1798843356840741);
CREATE INDEX dags_by_path ON dags (path);
CREATE INDEX transitions_by_run ON transitions (run);
CREATE INDEX alerts_by_destination ON alerts (destination);
CREATE INDEX assets_by_uri ON assets (uri);
CREATE UNIQUE INDEX assets_by_name_uri ON assets (name, uri);
CREATE INDEX audit_log_by_dag_id ON audit_log (dag_id);
CREATE INDEX audit_log_by_at ON audit_log (at);
CREATE UNIQUE INDEX dag_versions_by_dag_id_number ON dag_versions (dag_id, number);
CREATE INDEX dag_versions_by_source_hash ON dag_versions (source_hash);
CREATE INDEX dag_labels_by_dag_id_kind_value ON dag_labels (dag_id, kind, value);
CREATE INDEX backfills_by_dag_id ON backfills (dag_id);
CREATE INDEX runs_by_version_id ON runs (version_id);
CREATE INDEX runs_by_dag_id_run_after ON runs (dag_id, run_after);
CREATE INDEX runs_by_state_dag_id_backfill_id_not_before ON runs (state, dag_id, backfill_id, not_before);
CREATE INDEX runs_by_logical_date ON runs (logical_date);
CREATE INDEX runs_by_end_date ON runs (end_date);
CREATE INDEX runs_by_run_after ON runs (run_after);
CREATE INDEX runs_by_start_date ON runs (start_date);
CREATE UNIQUE INDEX runs_by_dag_id_run_id ON runs (dag_id, run_id);
CREATE UNIQUE INDEX runs_by_dag_id_logical_date ON runs (dag_id, logical_date);
CREATE INDEX asset_links_by_alias ON asset_links (alias);
CREATE INDEX asset_links_by_uri ON asset_links (uri);
CREATE INDEX asset_links_by_dag_id ON asset_links (dag_id);
CREATE INDEX asset_links_by_name ON asset_links (name);
CREATE INDEX asset_events_by_asset_id ON asset_events (asset_id);
CREATE INDEX api_tokens_by_username ON api_tokens (username);
CREATE INDEX task_instances_by_state_run ON task_instances (state, run) WHERE state != 'success';
CREATE INDEX task_instances_by_pool_run ON task_instances (pool, run);
CREATE INDEX task_instances_by_end_date ON task_instances (end_date);
CREATE INDEX task_instances_by_start_date ON task_instances (start_date);
CREATE INDEX deadlines_by_run ON deadlines (run);
CREATE INDEX deadlines_by_missed_due_at ON deadlines (missed, due_at);
CREATE INDEX asset_deliveries_by_dag_id_run_partition_key ON asset_deliveries (dag_id, run, partition_key);
CREATE INDEX asset_deliveries_by_run ON asset_deliveries (run);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('audit_log',19);
INSERT INTO "sqlite_sequence" VALUES('changes',46);
INSERT INTO "sqlite_sequence" VALUES('api_tokens',1);
INSERT INTO "sqlite_sequence" VALUES('dag_files',2);
INSERT INTO "sqlite_sequence" VALUES('dag_versions',31);
INSERT INTO "sqlite_sequence" VALUES('assets',6);
INSERT INTO "sqlite_sequence" VALUES('asset_aliases',1);
INSERT INTO "sqlite_sequence" VALUES('asset_links',10);
INSERT INTO "sqlite_sequence" VALUES('runs',27);
INSERT INTO "sqlite_sequence" VALUES('transitions',127);
INSERT INTO "sqlite_sequence" VALUES('receipts',9);
INSERT INTO "sqlite_sequence" VALUES('asset_events',10);
INSERT INTO "sqlite_sequence" VALUES('alerts',3);
INSERT INTO "sqlite_sequence" VALUES('backfills',1);
COMMIT;
