<?php
$request = curl_init(getenv('URL'));
curl_setopt($request, CURLOPT_HTTPHEADER, ['Authorization: Bearer ' . getenv('KEY')]);
curl_setopt($request, CURLOPT_POSTFIELDS, ['file' => new CURLFile($argv[1])]);
curl_exec($request);
