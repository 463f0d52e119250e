# Runs $Script with $Drive as C:. Each stand-in appends its name and arguments to C:\calls, and fails if C:\fail-NAME exists.
param([string]$Script, [string]$Drive)
$ErrorActionPreference = 'Stop'
$null = New-PSDrive -Name C -PSProvider FileSystem -Root $Drive
$env:ProgramFiles = 'C:\Program Files'

function Write-Call([string]$Name, $Arguments) {
    Add-Content C:\calls (ConvertTo-Json -Compress (@($Name) + @($Arguments | ForEach-Object { "$_" })))
    $global:LASTEXITCODE = [int](Test-Path "C:\fail-$Name")
}

$names = -split '
    containerd.exe icacls.exe kubeadm.exe reg.exe sc.exe tar.exe Get-NetAdapter Get-NetFirewallRule
    Get-NetIPAddress Get-Service Import-Certificate New-ItemProperty New-NetFirewallRule New-NetIPAddress New-NetRoute
    New-ScheduledTaskAction New-ScheduledTaskTrigger New-Service Register-ScheduledTask Remove-NetIPAddress
    Remove-NetRoute Rename-Computer Restart-Computer Restart-Service Set-Acl Set-DnsClientServerAddress Set-Service
    Start-Service Start-Transcript Stop-Transcript Unregister-ScheduledTask Write-Mark'
foreach ($name in $names) { Set-Item "Function:$name" "Write-Call $name `$args" }

# Serves one text as every file. Its checksum is wrong if C:\tampered exists.
function curl.exe {
    Write-Call curl.exe $args
    if ($args -contains '--output') {
        Set-Content -Path $args[-2] -NoNewline -Value $(if (Test-Path C:\tampered) { 'other' } else { 'program' })
    } else {
        "$((Get-FileHash -InputStream ([IO.MemoryStream][byte[]][char[]]'program')).Hash.ToLower())  name"
    }
}

function Get-Acl {
    [pscustomobject]@{} | Add-Member -PassThru ScriptMethod SetSecurityDescriptorSddlForm { Write-Call SetSddl $args }
}

function Install-WindowsFeature {
    Write-Call Install-WindowsFeature $args
    @{ RestartNeeded = 'Yes' }
}

$null = New-Item -Force "$env:ProgramFiles\Amazon\EKS\Start-EKSBootstrap.ps1" -Value 'Write-Call Start-EKSBootstrap $args'

# What Windows PowerShell 5.1 would not parse.
$tokens = $null
$null = [Management.Automation.Language.Parser]::ParseFile($Script, [ref]$tokens, [ref]$null)
$newer = $tokens | Where-Object Kind -in AndAnd, OrOr, QuestionMark, QuestionQuestion, QuestionQuestionEquals, QuestionDot
if ($newer) { throw "needs PowerShell 7: $newer" }

& $Script
