# Makes a plain Windows Server a Kubernetes node, under Windows PowerShell 5.1. Each step is marked when it has
# succeeded, so the script is safe to run twice, and a scheduled task runs it again after a restart or a failure.
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$Root = 'C:\k'
$Containerd = 'C:\Program Files\containerd'
$Logs = 'C:\var\log\kubelet'
$Task = 'installer-node'

function Write-Text([string]$Path, [string]$Text) {
    $null = New-Item -ItemType Directory -Force -Path (Split-Path $Path)
    # Set-Content would add a byte order mark or use the code page.
    [IO.File]::WriteAllText($ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path), $Text)
}

function Invoke-Step([string]$StepName, [scriptblock]$Step) {
    if (-not (Test-Path "$Root\done\$StepName")) {
        Write-Host "running $StepName"
        & $Step
        Write-Text "$Root\done\$StepName" ''
    }
}

# A program's standard error is no failure; its exit status is.
function Invoke-Program([string]$Program, [string[]]$Arguments) {
    $null = Get-Command $Program
    $ErrorActionPreference = 'Continue'
    $global:LASTEXITCODE = 0
    & $Program @Arguments
    if ($LASTEXITCODE -ne 0) { throw "$Program exited with status $LASTEXITCODE" }
}

# The checksum is published beside the file, under its name with $Suffix.
function Get-Download([string]$Url, [string]$Suffix, [string]$Path) {
    $curl = '--fail', '--silent', '--show-error', '--location', '--retry', '5'
    $sum = (-split "$(Invoke-Program curl.exe ($curl + "$Url$Suffix"))")[0]
    Invoke-Program curl.exe ($curl + @('--output', $Path, $Url))
    if ((Get-FileHash -Algorithm SHA256 $Path).Hash -ne $sum) {
        Remove-Item $Path
        throw "$Path does not match its published checksum"
    }
}

function Invoke-Commands([string]$Kind, [string[]]$Commands) {
    for ($index = 0; $index -lt $Commands.Count; $index++) {
        Invoke-Step "$Kind-$index" ([scriptblock]::Create($Commands[$index]))
    }
}

function Protect-Folder([string]$Path) {
    $null = New-Item -ItemType Directory -Force -Path $Path
    # Only SYSTEM and the administrators, whatever the system's language calls them.
    $null = Invoke-Program icacls.exe $Path, '/inheritance:r', '/grant:r', '*S-1-5-18:(OI)(CI)F', '*S-1-5-32-544:(OI)(CI)F'
}

function Protect-File([string]$Path) {
    $null = Invoke-Program icacls.exe $Path, '/inheritance:r', '/grant:r', '*S-1-5-18:F', '*S-1-5-32-544:F'
}

function Get-Site([string]$Usual) {
    if ($Settings.packageURL) { $Settings.packageURL } else { $Usual }
}

# The proxy's URL may hold a password, so only SYSTEM and the administrators may read the service's key.
function Set-ServiceEnvironment([string]$Name) {
    if (-not $Settings.environment) { return }
    $key = "HKLM:\SYSTEM\CurrentControlSet\Services\$Name"
    $acl = Get-Acl $key
    $acl.SetSecurityDescriptorSddlForm('D:P(A;CI;KA;;;SY)(A;CI;KA;;;BA)', 'Access')
    Set-Acl $key $acl
    $lines = @($Settings.environment | ForEach-Object { "$($_.name)=$($_.value)" })
    $null = New-ItemProperty -Path $key -Name Environment -PropertyType MultiString -Value $lines -Force
}

function Enable-Features {
    $restart = (Install-WindowsFeature -Name Containers).RestartNeeded -eq 'Yes'
    try {
        $restart = ((Install-WindowsFeature -Name Hyper-V, Hyper-V-PowerShell).RestartNeeded -eq 'Yes') -or $restart
    } catch {
        # Without nested virtualisation that refuses, but container networking needs only the virtual switch.
        $restart = (Enable-WindowsOptionalFeature -Online -FeatureName Microsoft-Hyper-V -All -NoRestart).RestartNeeded -or $restart
        $null = Disable-WindowsOptionalFeature -Online -FeatureName Microsoft-Hyper-V-Online -NoRestart
    }
    $restart
}

function Install-Containerd {
    $version = $Settings.containerdVersion
    $archive = "$Root\containerd.tar.gz"
    Get-Download "$(Get-Site https://github.com)/containerd/containerd/releases/download/v$version/containerd-$version-windows-amd64.tar.gz" .sha256sum $archive
    $null = New-Item -ItemType Directory -Force -Path $Containerd, 'C:\opt\cni\bin', 'C:\etc\cni\net.d'
    Invoke-Program tar.exe '-xzf', $archive, '--strip-components=1', '-C', $Containerd
    $sandbox = ''
    if ($Settings.useKubeadm) {
        $pause = @(Invoke-Program kubeadm.exe $Settings.listImages) -match '/pause:'
        if ($pause) { $sandbox = "sandbox_image = '$($pause[0])'" }
    }
    Write-Text "$Containerd\config.toml" @"
version = 2
[plugins."io.containerd.grpc.v1.cri"]
$sandbox
cni = { bin_dir = 'C:\opt\cni\bin', conf_dir = 'C:\etc\cni\net.d' }
[plugins."io.containerd.grpc.v1.cri".registry]
config_path = '$Containerd\certs.d'
$($Settings.registryLogins)
"@
    Protect-File "$Containerd\config.toml"
    if (-not (Get-Service containerd -ErrorAction SilentlyContinue)) {
        Invoke-Program containerd.exe '--register-service', '--log-file', "$Logs\containerd.log"
    }
}

function Install-Kubernetes {
    $programs = if ($Settings.useKubeadm) { 'kubelet.exe', 'kubeadm.exe' } else { 'kubelet.exe' }
    foreach ($program in @($programs) + 'kube-log-runner.exe') {
        Get-Download "$(Get-Site https://dl.k8s.io)/v$($Settings.kubernetesVersion)/bin/windows/amd64/$program" .sha256 "$Root\$program"
    }
}

function Write-NodeFiles {
    # Not the kubelet's whole folder: containers read their volumes through the rights that it hands down.
    'C:\var\lib\kubelet\pki', 'C:\etc\kubernetes' | ForEach-Object { Protect-Folder $_ }
    $null = New-Item -ItemType Directory -Force -Path 'C:\etc\kubernetes\pki', 'C:\etc\kubernetes\manifests'
    foreach ($file in $Settings.files) {
        Write-Text $file.path $file.text
        if ($file.path -like '*\config.json') { Protect-File $file.path }
    }
    # The kubelet takes the Linux path in kubeadm's config for one below its own folder.
    $link = 'C:\var\lib\kubelet\etc\kubernetes\pki'
    if ($Settings.useKubeadm -and -not (Test-Path $link)) {
        $null = New-Item -ItemType Directory -Force -Path (Split-Path $link)
        $null = New-Item -ItemType SymbolicLink -Path $link -Value 'C:\etc\kubernetes\pki'
    }
}

# By its name, AWS's controller manager finds a node only if that is the instance's private DNS name.
function Get-ProviderId {
    $service = 'http://169.254.169.254/latest'
    $curl = '--fail', '--silent', '--show-error', '--noproxy', '*', '--max-time', '5'
    $token = Invoke-Program curl.exe ($curl + @('-X', 'PUT', '-H', 'X-aws-ec2-metadata-token-ttl-seconds: 60', "$service/api/token"))
    $zone, $instance = 'placement/availability-zone', 'instance-id' | ForEach-Object {
        Invoke-Program curl.exe ($curl + @('-H', "X-aws-ec2-metadata-token: $token", "$service/meta-data/$_"))
    }
    "aws:///$zone/$instance"
}

function Register-Kubelet {
    $words = @("$Root\kubelet.exe") + $Settings.kubeletFlags
    # A service's standard error is lost.
    if (Test-Path "$Root\kube-log-runner.exe") { $words = @("$Root\kube-log-runner.exe", "-log-file=$Logs\kubelet.log") + $words }
    $command = $words -join ' '
    if ($command.Contains('aws:///ZONE/INSTANCE')) { $command = $command.Replace('aws:///ZONE/INSTANCE', (Get-ProviderId)) }
    if (Get-Service kubelet -ErrorAction SilentlyContinue) {
        Set-ItemProperty -Path 'HKLM:\SYSTEM\CurrentControlSet\Services\kubelet' -Name ImagePath -Value $command
    } else {
        $null = New-Service -Name kubelet -BinaryPathName $command -DependsOn containerd -StartupType Automatic
    }
    $null = Invoke-Program sc.exe 'failure', 'kubelet', 'reset=', '0', 'actions=', 'restart/10000'
    if (-not (Get-NetFirewallRule -Name kubelet -ErrorAction SilentlyContinue)) {
        $null = New-NetFirewallRule -Name kubelet -DisplayName kubelet -Direction Inbound -Protocol TCP -LocalPort 10250 -Action Allow
    }
}

function Join-Cluster {
    if ($Settings.bootstrapClient) {
        if (-not (Test-Path "$Root\azure.json")) { Copy-Item "$Root\installer-azure.json" "$Root\azure.json" }
        $program, $arguments = $Settings.bootstrapClient
        Invoke-Program $program $arguments
    }
    if (-not $Settings.useKubeadm) { return Start-Service kubelet }
    if (Test-Path "$Root\done\join-attempted") {
        Invoke-Program kubeadm.exe 'reset', '--force'
        Write-NodeFiles
    }
    Write-Text "$Root\done\join-attempted" ''
    Invoke-Program kubeadm.exe 'join', '--config', "$Root\kubeadm.yaml"
}

$ownText = $MyInvocation.MyCommand.ScriptBlock.Ast.Extent.Text
foreach ($folder in $Root, $Containerd) {
    if (($env:PATH -split [IO.Path]::PathSeparator) -notcontains $folder) { $env:PATH += [IO.Path]::PathSeparator + $folder }
}
foreach ($variable in $Settings.environment) { [Environment]::SetEnvironmentVariable($variable.name, $variable.value, 'Process') }

Invoke-Step resume {
    Protect-Folder $Root
    Write-Text "$Root\installer-node.ps1" $ownText
    $action = New-ScheduledTaskAction -Execute powershell.exe -Argument "-NoProfile -NonInteractive -ExecutionPolicy Bypass -File $Root\installer-node.ps1"
    $triggers = (New-ScheduledTaskTrigger -AtStartup), (New-ScheduledTaskTrigger -Once -At (Get-Date).AddMinutes(5) -RepetitionInterval (New-TimeSpan -Minutes 5))
    $null = Register-ScheduledTask -TaskName $Task -Action $action -Trigger $triggers -User SYSTEM -RunLevel Highest -Force
}

# The task may fire while the first run is still at work.
$turn = New-Object Threading.Mutex $false, 'Global\installer-node'
try { $null = $turn.WaitOne() } catch [Threading.AbandonedMutexException] { Write-Host 'an earlier run was cut short' }
$null = New-Item -ItemType Directory -Force -Path $Logs
$null = Start-Transcript -Append -Path "$Root\installer-node.log"
try {
    $script:restart = $false
    Invoke-Step system {
        if ($Settings.host) { $script:restart = Set-NodeHost $Settings.host }
        $index = 0
        foreach ($pem in $Settings.trustedCertificates) {
            $path = "$Root\trusted-$($index++; $index).crt"
            Write-Text $path $pem
            $null = Import-Certificate -FilePath $path -CertStoreLocation Cert:\LocalMachine\Root
        }
        if (-not $Settings.preinstalled) {
            $script:restart = (Enable-Features) -or $script:restart
            $path = [Environment]::GetEnvironmentVariable('Path', 'Machine')
            [Environment]::SetEnvironmentVariable('Path', "$path;$Root;$Containerd", 'Machine')
            $null = Invoke-Program reg.exe 'add', 'HKLM\SYSTEM\CurrentControlSet\Services\hns\State', '/v', 'EnableCompartmentNamespace', '/t', 'REG_DWORD', '/d', '1', '/f'
        }
    }
    if ($script:restart) { return Restart-Computer -Force }

    if (-not $Settings.preinstalled) {
        Invoke-Step kubernetes { Install-Kubernetes }
        Invoke-Step containerd { Install-Containerd }
    }
    Invoke-Step files { Write-NodeFiles }
    Invoke-Commands pre $Settings.preBootstrapCommands
    Invoke-Step services {
        Set-Service containerd -StartupType Automatic
        Set-ServiceEnvironment containerd
        Restart-Service containerd -Force
        Register-Kubelet
        Set-ServiceEnvironment kubelet
    }
    Invoke-Step join { Join-Cluster }
    Invoke-Commands post $Settings.postBootstrapCommands
    Invoke-Step finish { Unregister-ScheduledTask -TaskName $Task -Confirm:$false }
} catch {
    # The transcript ends before PowerShell would print this.
    Write-Host "failed: $_"
    throw
} finally {
    $null = Stop-Transcript
    $turn.ReleaseMutex()
}
