// Generated from /openapi.json by "npm run generate". Do not edit.

export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        Account: {
            contract: string;
            /** Format: date-time */
            created_at: string;
            disabled: boolean;
            id: string;
            /** Format: int64 */
            max_file_size?: number;
            /** Format: int64 */
            max_running?: number;
            /** Format: int64 */
            max_stored_bytes?: number;
            /** Format: int64 */
            max_unfinished?: number;
            name?: string;
            queues?: string[];
            quota?: components["schemas"]["QuotaUsage"];
            /**
             * Format: int64
             * @description Its jobs' files, inputs and results, with their events and deliveries.
             */
            stored_bytes: number;
            /** Format: int64 */
            weight: number;
        };
        AccountChange: {
            /** @description The webhook format; standard by default. */
            contract?: string | null;
            /** @description A disabled account can read, but gets no new jobs or events. */
            disabled?: boolean | null;
            /**
             * Format: int64
             * @description Lowers the server's limit on each file that it submits, in bytes.
             */
            max_file_size?: number | null;
            /**
             * Format: int64
             * @description Jobs that may run at once; the others keep their place in the queue.
             */
            max_running?: number | null;
            /**
             * Format: int64
             * @description Past this, a submit answers 413. By default it may store as much as it leaves free.
             */
            max_stored_bytes?: number | null;
            /**
             * Format: int64
             * @description Past this many unfinished jobs, a submit answers 429.
             */
            max_unfinished?: number | null;
            name?: string | null;
            /** @description The queues that it may use; null for all. */
            queues?: string[] | null;
            quota?: components["schemas"]["Quota"] | null;
            /** @description The signing secret, replaced at once. Made for you by default. */
            secret?: string | null;
            /**
             * Format: int64
             * @description The jobs that it starts in each of its turns in a queue, from 1 to 1,000; 1 by default.
             */
            weight?: number | null;
        };
        Attempt: {
            /** Format: date-time */
            at: string;
            /** Format: int64 */
            duration_ms: number;
            error?: string;
            /** Format: int64 */
            number: number;
            /** @description The start of the answer's body. */
            response?: string;
            /** Format: int64 */
            status_code?: number;
        };
        Batch: {
            events: components["schemas"]["NewEvent"][];
        };
        BulkCancel: {
            account?: string;
            /** @description Only count them. */
            dry_run?: boolean;
            queue?: string;
            /**
             * Format: date-time
             * @description Only from this time on.
             */
            since?: string;
            status?: string;
            /**
             * Format: date-time
             * @description Only before this time.
             */
            until?: string;
        };
        BulkReplay: {
            account?: string;
            /** @description Only count. */
            dry_run?: boolean;
            endpoint?: string;
            event?: string;
            job?: string;
            /**
             * Format: date-time
             * @description Only from this time on.
             */
            since?: string;
            /** @enum {string} */
            status?: "pending" | "retrying" | "succeeded" | "abandoned";
            type?: string;
            /**
             * Format: date-time
             * @description Only before this time.
             */
            until?: string;
        };
        Canceled: {
            /** Format: int64 */
            count: number;
            dry_run?: boolean;
        };
        Claim: {
            job: components["schemas"]["Job"];
            /** @description The bearer token of the /v1/lease routes. */
            lease: string;
            /** Format: date-time */
            lease_expires_at: string;
            /**
             * Format: double
             * @description Report progress well within this time, to renew the lease.
             */
            lease_seconds: number;
            /**
             * Format: int64
             * @description The largest output that the server takes, so that a worker can stop early.
             */
            max_output_bytes: number;
            /**
             * Format: int64
             * @description The most outputs that the server takes.
             */
            max_outputs: number;
            /**
             * Format: double
             * @description What is left of the run's time limit.
             */
            timeout_seconds: number;
            /** @description The trace of the job's submission, for the worker's own spans. */
            traceparent?: string;
        };
        ClaimRequest: {
            /**
             * Format: int64
             * @description 1 by default, 1,000 at most.
             */
            max?: number;
            /** @description The worker reads all of a job's files, so a queue that sets no max_files takes several. */
            several_files?: boolean;
        };
        ClientCertificate: {
            /** @description PEM, with any intermediates. */
            certificate: string;
            /** @description PEM. Masked in answers. */
            key: string;
        };
        Contract: {
            name: string;
            /** @description The contract's file as JSON, with all that it inherits. */
            source: unknown;
        };
        Delivery: {
            account: string;
            /** Format: int64 */
            attempt_count: number;
            /**
             * Format: date-time
             * @description The event's time.
             */
            created_at: string;
            /** @description Absent for a callback. */
            endpoint?: string;
            event: string;
            id: string;
            job?: string;
            /** Format: date-time */
            last_attempt_at?: string;
            last_error?: string;
            /** Format: int64 */
            last_status_code?: number;
            /** Format: date-time */
            next_attempt_at?: string;
            /** @enum {string} */
            status: "pending" | "retrying" | "succeeded" | "abandoned";
            type: string;
            /** @description Where the latest attempt went. A password and query values are masked. */
            url: string;
        };
        DeliveryDetail: {
            account: string;
            /** Format: int64 */
            attempt_count: number;
            /** @description Oldest first. */
            attempts: components["schemas"]["Attempt"][];
            /** @description The exact bytes of every attempt. */
            body: string;
            contract: string;
            /**
             * Format: date-time
             * @description The event's time.
             */
            created_at: string;
            /** @description Absent for a callback. */
            endpoint?: string;
            event: string;
            id: string;
            job?: string;
            /** Format: date-time */
            last_attempt_at?: string;
            last_error?: string;
            /** Format: int64 */
            last_status_code?: number;
            /** Format: date-time */
            next_attempt_at?: string;
            /** @enum {string} */
            status: "pending" | "retrying" | "succeeded" | "abandoned";
            type: string;
            /** @description Where the latest attempt went. A password and query values are masked. */
            url: string;
        };
        Endpoint: {
            account: string;
            client_certificate?: components["schemas"]["ClientCertificate"];
            contract?: string;
            /** Format: date-time */
            created_at: string;
            description?: string;
            disabled: boolean;
            disabled_reason?: string;
            /**
             * Format: date-time
             * @description Every attempt since then has failed.
             */
            failing_since?: string;
            filter?: string;
            /** @description The values are masked. */
            headers?: {
                [key: string]: string;
            };
            id: string;
            oauth2?: components["schemas"]["OAuth2"];
            ordered: boolean;
            paused: boolean;
            public_key?: string;
            /** Format: double */
            rate_limit?: number;
            /** @description The secret that really signs: under some contracts, the account's. Lists leave it out. */
            secret?: string;
            types?: string[];
            /** @description A password in it is masked. */
            url: string;
        };
        EndpointChange: {
            client_certificate?: components["schemas"]["ClientCertificate"] | null;
            /** @description The webhook format; by default each event's own. */
            contract?: string | null;
            description?: string | null;
            /** @description Events are skipped; recover sends them later. */
            disabled?: boolean | null;
            /** @description A CEL expression over data, event_type and subject. */
            filter?: string | null;
            headers?: {
                [key: string]: string;
            } | null;
            oauth2?: components["schemas"]["OAuth2"] | null;
            /** @description Each delivery waits until the one before has ended. */
            ordered?: boolean | null;
            /** @description Deliveries are made, and wait. */
            paused?: boolean | null;
            /**
             * Format: double
             * @description Attempts per second, at most.
             */
            rate_limit?: number | null;
            /** @description The signing secret, replaced at once. Made for you by default. */
            secret?: string | null;
            /** @description Event types to send, in which * matches any text; all by default. */
            types?: string[] | null;
            /** @description Required for a new endpoint. A user and password in it become Basic authentication. */
            url?: string | null;
        };
        Event: {
            account: string;
            data: unknown;
            id: string;
            subject?: string;
            /** Format: date-time */
            timestamp: string;
            type: string;
        };
        EventDetail: {
            account: string;
            data: unknown;
            deliveries: components["schemas"]["Delivery"][];
            id: string;
            skipped: components["schemas"]["Skip"][];
            subject?: string;
            /** Format: date-time */
            timestamp: string;
            type: string;
        };
        EventType: {
            description?: string;
            /** @description Sample data, which test events use. */
            example?: unknown;
            name: string;
            /** @description A JSON Schema that published data must match. */
            schema?: unknown;
        };
        EventTypeChange: {
            description?: string;
            /** @description Sample data, which test events use. */
            example?: unknown;
            /** @description A JSON Schema that published data must match. */
            schema?: unknown;
        };
        Failure: {
            /** @description worker_failed by default. */
            code?: string;
            /** @description For the operator; the last 16 KiB are kept. */
            logs?: string;
            /** @description For the customer. */
            message?: string;
            /** @description Run the job again if it has runs left. */
            retry?: boolean;
            /**
             * Format: double
             * @description The seconds until then, in place of the queue's back-off.
             */
            retry_after?: number;
        };
        Feed: {
            data: components["schemas"]["Event"][];
            /** @description Pass as after to go on, also when data is empty. */
            next: string;
        };
        File: {
            content_type: string;
            name: string;
            /** Format: int64 */
            size: number;
            /** @description Downloads an output. A job's needs a key, and a link does not. */
            url?: string;
        };
        Health: {
            status: string;
        };
        InlineOutput: {
            data: string;
            /** @description The download's name. An extension alone, such as .pdf, goes after the input's name. */
            name?: string;
        };
        Job: {
            account: string;
            /** Format: date-time */
            created_at: string;
            error?: components["schemas"]["JobError"];
            /** Format: int64 */
            estimated_wait_seconds?: number;
            /**
             * Format: date-time
             * @description When retention removes the job.
             */
            expires_at?: string;
            file_name?: string;
            /** @description Its inputs, in order. */
            files?: components["schemas"]["File"][];
            /** Format: date-time */
            finished_at?: string;
            id: string;
            input?: unknown;
            /**
             * Format: int64
             * @description Rises with each job.running event.
             */
            iteration: number;
            /** @description The end of the worker's standard error. Only an admin key sees it. */
            logs?: string;
            metadata?: unknown;
            /** @description The output, or a zip of several. Needs the account's key. */
            output_url?: string;
            outputs?: components["schemas"]["File"][];
            /** Format: double */
            percent?: number;
            /** Format: int64 */
            priority?: number;
            queue: string;
            /**
             * Format: int64
             * @description From 1, while queued.
             */
            queue_position?: number;
            /** Format: int64 */
            queue_total?: number;
            result?: unknown;
            /**
             * Format: date-time
             * @description While it is delayed, the earliest start of its next run.
             */
            run_at?: string;
            /**
             * Format: int64
             * @description Rises with each event.
             */
            sequence: number;
            stage?: string;
            /** Format: date-time */
            started_at?: string;
            /** @enum {string} */
            status: "pending" | "quota_pending" | "queued" | "running" | "succeeded" | "failed" | "canceled" | "quota_exceeded";
            /**
             * Format: int64
             * @description What a succeeded job counts for, such as pages.
             */
            units?: number;
            /**
             * @description While queued.
             * @enum {string}
             */
            waiting_for?: "turn" | "worker" | "max_running" | "run_at" | "retry";
        };
        JobError: {
            code: string;
            message: string;
        };
        JobToken: {
            account: string;
            /** Format: date-time */
            expires_at: string;
            /** Format: int64 */
            jobs: number;
            queue: string;
            /** @description Shown once. It ends with the key that made it. */
            token: string;
        };
        Key: {
            /** @description Required for the role account. */
            account?: string;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            expires_at?: string;
            /** @description The key's last four characters. */
            hint: string;
            id: string;
            /** @description Shown once, when it is made. */
            key?: string;
            name?: string;
            /**
             * @description May be left out when account is given.
             * @enum {string}
             */
            role?: "admin" | "account" | "worker";
        };
        LeaseTerms: {
            /** Format: date-time */
            lease_expires_at: string;
            /**
             * Format: double
             * @description Report progress well within this time, to renew the lease.
             */
            lease_seconds: number;
            /**
             * Format: double
             * @description What is left of the run's time limit.
             */
            timeout_seconds: number;
        };
        Links: {
            /** Format: date-time */
            expires_at: string;
            /** @description The output, or a zip of several. */
            output_url: string;
            outputs: components["schemas"]["File"][];
        };
        ListAccount: {
            data: components["schemas"]["Account"][];
            /** @description Pass as after for the next page. Absent on the last page. */
            next?: string;
        };
        ListClaim: {
            data: components["schemas"]["Claim"][];
            /** @description Pass as after for the next page. Absent on the last page. */
            next?: string;
        };
        ListDelivery: {
            data: components["schemas"]["Delivery"][];
            /** @description Pass as after for the next page. Absent on the last page. */
            next?: string;
        };
        ListEndpoint: {
            data: components["schemas"]["Endpoint"][];
            /** @description Pass as after for the next page. Absent on the last page. */
            next?: string;
        };
        ListEvent: {
            data: components["schemas"]["Event"][];
            /** @description Pass as after for the next page. Absent on the last page. */
            next?: string;
        };
        ListEventType: {
            data: components["schemas"]["EventType"][];
            /** @description Pass as after for the next page. Absent on the last page. */
            next?: string;
        };
        ListJob: {
            data: components["schemas"]["Job"][];
            /** @description Pass as after for the next page. Absent on the last page. */
            next?: string;
        };
        ListKey: {
            data: components["schemas"]["Key"][];
            /** @description Pass as after for the next page. Absent on the last page. */
            next?: string;
        };
        ListPublished: {
            data: components["schemas"]["Published"][];
            /** @description Pass as after for the next page. Absent on the last page. */
            next?: string;
        };
        ListQueue: {
            data: components["schemas"]["Queue"][];
            /** @description Pass as after for the next page. Absent on the last page. */
            next?: string;
        };
        ListRejection: {
            data: components["schemas"]["Rejection"][];
            /** @description Pass as after for the next page. Absent on the last page. */
            next?: string;
        };
        ListUsage: {
            data: components["schemas"]["Usage"][];
            /** @description Pass as after for the next page. Absent on the last page. */
            next?: string;
        };
        NewEndpoint: {
            /** @description Required with an admin key. */
            account?: string;
            /**
             * @description The kind of secret to make; hmac by default.
             * @enum {string}
             */
            algorithm?: "hmac" | "ed25519";
            client_certificate?: components["schemas"]["ClientCertificate"];
            /** @description The webhook format; by default each event's own. */
            contract?: string;
            description?: string;
            /** @description Events are skipped; recover sends them later. */
            disabled?: boolean;
            /** @description A CEL expression over data, event_type and subject. */
            filter?: string;
            headers?: {
                [key: string]: string;
            };
            oauth2?: components["schemas"]["OAuth2"];
            /** @description Each delivery waits until the one before has ended. */
            ordered?: boolean;
            /** @description Deliveries are made, and wait. */
            paused?: boolean;
            /**
             * Format: double
             * @description Attempts per second, at most.
             */
            rate_limit?: number;
            /** @description The signing secret, replaced at once. Made for you by default. */
            secret?: string;
            /** @description Event types to send, in which * matches any text; all by default. */
            types?: string[];
            /** @description Required for a new endpoint. A user and password in it become Basic authentication. */
            url?: string;
        };
        NewEvent: {
            account: string;
            /** @description Any JSON. It is delivered byte for byte. */
            data: unknown;
            /** @description As the Idempotency-Key header, but for each event of a batch. */
            idempotency_key?: string;
            /** @description Events of one subject make their first attempts in order. */
            subject?: string;
            /** @example invoice.paid */
            type: string;
            webhook_secret?: string;
            /** @description A callback for this event alone. */
            webhook_url?: string;
        };
        NewJob: {
            /** @description Required with an admin key. */
            account?: string;
            /** @description By default the upload's name, or the last part of file_url. */
            file_name?: string;
            /** @description Fetched after the job is accepted. */
            file_url?: string;
            /** @description Several files to fetch, in order. */
            file_urls?: string[];
            /** @description A succeeded job whose outputs are this one's files. */
            from_job?: string;
            /** @description Any JSON, handed to the worker. */
            input?: unknown;
            /** @description An object of up to 4 KiB, which the job and its events carry. */
            metadata?: unknown;
            /**
             * Format: int64
             * @description Among the account's own jobs, a higher one goes first.
             */
            priority?: number;
            /** @description default by default. */
            queue?: string;
            /**
             * Format: date-time
             * @description It starts no earlier.
             */
            run_at?: string;
            /** @description The URLs or ids of finished resumable uploads, in order. */
            uploads?: string[];
            /** @description The event types for webhook_url, such as job.succeeded; all by default. */
            webhook_events?: string[];
            /** @description Signs the callback; the account's secret by default. */
            webhook_secret?: string;
            webhook_url?: string;
        };
        NewJobToken: {
            /** @description Required with an admin key. */
            account?: string;
            /**
             * Format: int64
             * @description Seconds; an hour by default, 7 days at most.
             */
            expires_in?: number;
            /** @description That of all its jobs, up to 64 KiB. Without it the page chooses. */
            input?: unknown;
            /**
             * Format: int64
             * @description How many it may submit; 1 by default.
             */
            jobs?: number;
            /**
             * Format: int64
             * @description Lowers the limit on each file, in bytes.
             */
            max_file_size?: number;
            /** @description That of all its jobs. The page can read it, and cannot give its own. */
            metadata?: unknown;
            /** @description The one that it submits to; default by default. */
            queue?: string;
            webhook_events?: string[];
            webhook_secret?: string;
            /** @description The callback of all its jobs. */
            webhook_url?: string;
        };
        NewKey: {
            /** @description Required for the role account. */
            account?: string;
            /** Format: date-time */
            expires_at?: string;
            name?: string;
            /**
             * @description May be left out when account is given.
             * @enum {string}
             */
            role?: "admin" | "account" | "worker";
        };
        NewLinks: {
            /**
             * Format: int64
             * @description Seconds; an hour by default, 30 days at most.
             */
            expires_in?: number;
        };
        NewPortalLink: {
            /**
             * Format: int64
             * @description Seconds until the link and its sign-ins end: an hour by default, 30 days at most.
             */
            expires_in?: number;
        };
        OAuth2: {
            audience?: string;
            client_id: string;
            /** @description Masked in answers. */
            client_secret: string;
            scopes?: string[];
            token_url: string;
        };
        PortalLink: {
            /** Format: date-time */
            expires_at: string;
            url: string;
        };
        Problem: {
            /** @description What is wrong and how to fix it. It starts with the field's name if there is one. */
            detail: string;
            /** @description The field, parameter or header at fault. */
            field?: string;
            /** Format: int64 */
            status: number;
            title: string;
        };
        Progress: {
            /** @description Sends another job.running event. */
            new_iteration?: boolean;
            /** Format: double */
            percent?: number;
            stage?: string;
        };
        PublicKey: {
            /** @description Present during a rotation's grace period. */
            previous_public_key?: string;
            public_key: string;
        };
        Published: {
            /**
             * Format: int64
             * @description How many destinations will get it.
             */
            deliveries: number;
            id: string;
        };
        Queue: {
            /** @description The media types of its files; any by default. */
            accepts?: string[];
            /** Format: double */
            average_run_seconds?: number;
            description?: string;
            /** Format: int64 */
            max_files: number;
            /** Format: int64 */
            min_files: number;
            name: string;
            /** Format: int64 */
            queued: number;
            /** Format: int64 */
            running: number;
            /** @description The JSON Schema of a job's input. */
            schema?: unknown;
            /** @description The stages of a pipeline. */
            steps?: string[];
        };
        Quota: {
            /**
             * Format: int64
             * @description Beside units, 0 or none leaves the jobs uncounted.
             */
            jobs?: number;
            /** @enum {string} */
            period: "day" | "month" | "total";
            /**
             * Format: int64
             * @description A job is admitted while any are left.
             */
            units?: number;
        };
        QuotaUsage: {
            /**
             * Format: int64
             * @description Beside units, 0 or none leaves the jobs uncounted.
             */
            jobs?: number;
            /** @enum {string} */
            period: "day" | "month" | "total";
            /**
             * Format: int64
             * @description Admitted jobs that have not finished.
             */
            reserved: number;
            /** Format: date-time */
            resets_at?: string;
            /**
             * Format: int64
             * @description A job is admitted while any are left.
             */
            units?: number;
            /**
             * Format: int64
             * @description Succeeded jobs.
             */
            used: number;
            /**
             * Format: int64
             * @description The units of the succeeded jobs, if the quota limits them.
             */
            used_units?: number;
        };
        Recovery: {
            /** @description Only count. */
            dry_run?: boolean;
            /**
             * Format: date-time
             * @description Only from this time on.
             */
            since?: string;
            /**
             * Format: date-time
             * @description Only before this time.
             */
            until?: string;
        };
        Rejection: {
            id: string;
            /** @description As the body of POST /v1/events would be, if it were right. */
            message: string;
            reason: string;
            /** Format: date-time */
            rejected_at: string;
            /** @description sql, or nats and the message's subject. */
            source: string;
        };
        Replay: {
            /**
             * Format: int64
             * @description The deliveries that matched when it began.
             */
            count: number;
            finished: boolean;
            /** @description Absent for a dry run. */
            id?: string;
            /**
             * Format: int64
             * @description Those put back in line so far.
             */
            queued: number;
        };
        Rotation: {
            /**
             * @description The kind of secret to make; by default the present kind.
             * @enum {string}
             */
            algorithm?: "hmac" | "ed25519";
            /**
             * Format: int64
             * @description How long the old secret signs too; 24 hours by default.
             */
            grace_seconds?: number;
            /** @description The new secret. Made for you by default. */
            secret?: string;
        };
        Secret: {
            /**
             * Format: date-time
             * @description Until then the previous secret signs too, if the contract allows it.
             */
            previous_expires_at?: string;
            /** @description Present for an ed25519 secret. */
            public_key?: string;
            secret: string;
        };
        Skip: {
            /** @description Absent for the callback. */
            endpoint?: string;
            message: string;
            /** @enum {string} */
            reason: "type" | "filter" | "filter_error" | "disabled" | "contract" | "no_secret";
        };
        Success: {
            /** @description For the operator; the last 16 KiB are kept. */
            logs?: string;
            /** @description A small output file, which spares a request. */
            output?: components["schemas"]["InlineOutput"];
            result?: unknown;
            /**
             * Format: int64
             * @description What the job counts for in the usage ledger, such as pages; 1 by default.
             */
            units?: number;
        };
        TestEvent: {
            /** @description A type from the catalogue, whose example is sent; endpoint.test by default. */
            type?: string;
        };
        Usage: {
            account: string;
            /** Format: date */
            day: string;
            /** Format: int64 */
            jobs: number;
            queue: string;
            /** Format: int64 */
            units: number;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
