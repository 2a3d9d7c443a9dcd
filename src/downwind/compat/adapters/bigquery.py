"""BigQuery operators that the Google provider has dropped, on top of those that replaced them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from airflow.providers.google.cloud.hooks.bigquery import BigQueryHook
from airflow.providers.google.cloud.operators.bigquery import BigQueryCreateTableOperator, BigQueryInsertJobOperator


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


class BigQueryExecuteQueryOperator(BigQueryInsertJobOperator):  # type: ignore[misc]
    """`bql` and `bigquery_conn_id` are Airflow 1.10's names for `sql` and `gcp_conn_id`."""

    template_fields = ("sql", "destination_dataset_table", "configuration", "gcp_conn_id", "impersonation_chain")
    template_ext = (".sql",)
    job_id: str | None

    def __init__(
        self,
        *,
        sql: str | Sequence[str] | None = None,
        bql: str | None = None,
        bigquery_conn_id: str | None = None,
        destination_dataset_table: str | None = None,
        write_disposition: str = "WRITE_EMPTY",
        create_disposition: str = "CREATE_IF_NEEDED",
        use_legacy_sql: bool = True,
        allow_large_results: bool = False,
        flatten_results: bool | None = None,
        udf_config: list[Any] | None = None,
        maximum_billing_tier: int | None = None,
        maximum_bytes_billed: float | None = None,
        schema_update_options: Sequence[str] | None = None,
        query_params: list[Any] | None = None,
        labels: Mapping[str, str] | None = None,
        priority: str = "INTERACTIVE",
        time_partitioning: Mapping[str, Any] | None = None,
        cluster_fields: list[str] | None = None,
        encryption_configuration: Mapping[str, Any] | None = None,
        api_resource_configs: Mapping[str, Any] | None = None,
        **kwargs: Any,
    ) -> None:
        if not (sql := sql or bql):
            raise TypeError(f"{type(self).__name__} needs `sql`.")
        query = _given(
            useLegacySql=use_legacy_sql,
            priority=priority,
            queryParameters=query_params,
            userDefinedFunctionResources=udf_config,
            maximumBillingTier=maximum_billing_tier,
            maximumBytesBilled=maximum_bytes_billed,
            timePartitioning=time_partitioning and {"type": "DAY", **time_partitioning},
            clustering=cluster_fields and {"fields": cluster_fields},
            schemaUpdateOptions=schema_update_options and list(schema_update_options),
            destinationEncryptionConfiguration=encryption_configuration,
        )
        if destination_dataset_table:
            query |= _given(
                writeDisposition=write_disposition,
                createDisposition=create_disposition,
                allowLargeResults=allow_large_results,
                flattenResults=flatten_results,
            )
        extra = api_resource_configs or {}
        configuration = {**_given(labels=labels), **extra, "query": {**query, **extra.get("query", {})}}
        super().__init__(configuration=configuration, **kwargs | _given(gcp_conn_id=bigquery_conn_id))
        self.sql = sql
        self.destination_dataset_table = destination_dataset_table

    def execute(self, context: Any) -> Any:
        """Returns the job's id, or one for each statement of a list."""
        if self.destination_dataset_table:
            self.configuration["query"]["destinationTable"] = self._destination()
        if isinstance(self.sql, str):
            return self._run(self.sql, context)
        self.durable = False  # The id kept for one statement would be taken for the next one's.
        return [self._run(statement, context) for statement in self.sql]

    def _run(self, sql: str, context: Any) -> Any:
        self.configuration["query"]["query"] = sql
        job_id = self.job_id
        try:
            return super().execute(context)
        finally:
            self.job_id = job_id

    def _destination(self) -> dict[str, str]:
        *project, dataset, table = str(self.destination_dataset_table).replace(":", ".").rsplit(".", 2)
        project_id = project[0] if project else self.project_id or BigQueryHook(gcp_conn_id=self.gcp_conn_id).project_id
        return {"projectId": project_id, "datasetId": dataset, "tableId": table}


class BigQueryCreateEmptyTableOperator(BigQueryCreateTableOperator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        table_resource: dict[str, Any] | None = None,
        schema_fields: list[Any] | None = None,
        time_partitioning: Mapping[str, Any] | None = None,
        cluster_fields: list[str] | None = None,
        labels: Mapping[str, str] | None = None,
        view: Mapping[str, Any] | None = None,
        materialized_view: Mapping[str, Any] | None = None,
        encryption_configuration: Mapping[str, Any] | None = None,
        bigquery_conn_id: str | None = None,
        exists_ok: bool | None = None,
        **kwargs: Any,
    ) -> None:
        described = _given(
            schema=schema_fields and {"fields": schema_fields},
            timePartitioning=time_partitioning,
            clustering=cluster_fields and {"fields": cluster_fields},
            labels=labels,
            view=view,
            materializedView=materialized_view,
            encryptionConfiguration=encryption_configuration,
        )
        renamed = _given(gcp_conn_id=bigquery_conn_id, if_exists="ignore" if exists_ok else None)
        super().__init__(table_resource=table_resource or described, **kwargs | renamed)


class BigQueryCreateExternalTableOperator(BigQueryCreateTableOperator):  # type: ignore[misc]
    """Only in its later form, where `table_resource` describes the whole table."""

    def __init__(self, *, table_resource: dict[str, Any], bigquery_conn_id: str | None = None, **kwargs: Any) -> None:
        reference = table_resource["tableReference"]
        place = _given(
            project_id=reference.get("projectId"), dataset_id=reference["datasetId"], table_id=reference["tableId"]
        )
        super().__init__(table_resource=table_resource, **kwargs | place | _given(gcp_conn_id=bigquery_conn_id))
