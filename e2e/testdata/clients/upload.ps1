param([string]$Way, [string]$Path)
$file = Get-Item -LiteralPath $Path
if ($Way -eq 'cmdlet') {
    (Invoke-WebRequest $env:URL -Method Post -Headers @{Authorization = "Bearer $env:KEY"} -Form @{file = $file}).Content
    return
}
# As a C# program would.
$form = [Net.Http.MultipartFormDataContent]::new()
$form.Add([Net.Http.StreamContent]::new($file.OpenRead()), 'file', $file.Name)
$client = [Net.Http.HttpClient]::new()
$client.DefaultRequestHeaders.Add('Authorization', "Bearer $env:KEY")
$client.PostAsync($env:URL, $form).Result.Content.ReadAsStringAsync().Result
