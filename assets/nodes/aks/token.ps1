# Prints a managed identity's token as an ExecCredential, under Windows PowerShell 5.1 or later.
# The environment may set TOKEN_ENDPOINT, TOKEN_KEY_FOLDER (Arc) and TOKEN_RETRY_SECONDS.
$ErrorActionPreference = 'Stop'
Add-Type -AssemblyName System.Net.Http

function Get-First([string[]]$Values) {
    $Values | Where-Object { $_ } | Select-Object -First 1
}

# Returns nothing if the service does not answer.
function Send-Request([string]$Url, [string]$Key) {
    $handler = New-Object System.Net.Http.HttpClientHandler
    $handler.UseProxy = $false
    $client = New-Object System.Net.Http.HttpClient $handler
    $client.Timeout = [TimeSpan]::FromSeconds(20)
    $client.DefaultRequestHeaders.Add('Metadata', 'true')
    if ($Key) { $null = $client.DefaultRequestHeaders.TryAddWithoutValidation('Authorization', "Basic $Key") }
    try { $client.GetAsync($Url).GetAwaiter().GetResult() } catch { $null }
}

# Arc proves that the caller is an administrator by naming a file that only one can read. No other file is sent.
function Read-ChallengeKey($Reply) {
    $challenge = $Reply.Headers | Where-Object { $_.Key -eq 'WWW-Authenticate' } | ForEach-Object { $_.Value }
    $path = "$challenge" -replace '^Basic realm=', ''
    $folder = Get-First $env:TOKEN_KEY_FOLDER, "$env:ProgramData\AzureConnectedMachineAgent\Tokens"
    if ($path -notlike '*.key' -or [IO.Path]::GetDirectoryName($path) -ne $folder) {
        throw "the challenge names something other than a key in the agent's token folder"
    }
    if ((Get-Item -LiteralPath $path).Length -gt 4096) { throw "the challenge's key is too large" }
    [IO.File]::ReadAllText($path).TrimEnd()
}

try {
    $isArc = $Settings.service -eq 'arc'
    if ($isArc) {
        $url = Get-First $env:TOKEN_ENDPOINT, $env:IDENTITY_ENDPOINT, 'http://127.0.0.1:40342/metadata/identity/oauth2/token'
        $url += '?api-version=2020-06-01'
    } else {
        $url = Get-First $env:TOKEN_ENDPOINT, 'http://169.254.169.254/metadata/identity/oauth2/token'
        $url += '?api-version=2018-02-01'
    }
    $url += '&resource=' + $Settings.resource
    if ($Settings.clientId) { $url += '&client_id=' + $Settings.clientId }

    $pause = [int](Get-First $env:TOKEN_RETRY_SECONDS, '1')
    foreach ($attempt in 1..6) {
        $reply = Send-Request $url
        if ($isArc -and $reply -and [int]$reply.StatusCode -eq 401) { $reply = Send-Request $url (Read-ChallengeKey $reply) }
        $status = if ($reply) { [int]$reply.StatusCode } else { 0 }
        if ("$status" -notmatch '^(0|404|410|429|5..)$' -or $attempt -eq 6) { break }
        Start-Sleep -Seconds $pause
        $pause *= 2
    }
    if ($status -ne 200) { throw "the token service answered with status $status" }

    $token = ConvertFrom-Json $reply.Content.ReadAsStringAsync().GetAwaiter().GetResult()
    if (-not $token.access_token -or -not $token.expires_on) { throw 'the reply holds no token, or no expiry' }
    $expiry = [DateTimeOffset]::FromUnixTimeSeconds([long]$token.expires_on).UtcDateTime.ToString('s') + 'Z'
    ConvertTo-Json -Compress @{
        kind       = 'ExecCredential'
        apiVersion = 'client.authentication.k8s.io/v1'
        spec       = @{ interactive = $false }
        status     = @{ expirationTimestamp = $expiry; token = $token.access_token }
    }
} catch {
    [Console]::Error.WriteLine("cannot get a token: $($_.Exception.Message)")
    exit 1
}
