# Makes a plain Windows Server a Kubernetes node, under Windows PowerShell 5.1. Each step is marked when it has
# succeeded, so the script is safe to run twice, and a scheduled task runs it again after a restart or a failure.
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$Root = 'C:\k'
$Containerd = 'C:\Program Files\containerd'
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

function Get-Download([string]$Url, [string]$Path) {
    Invoke-Program curl.exe '--fail', '--silent', '--show-error', '--location', '--retry', '5', '--output', $Path, $Url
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

function Set-MachineVariable([string]$Name, [string]$Value) {
    [Environment]::SetEnvironmentVariable($Name, $Value, 'Machine')
    [Environment]::SetEnvironmentVariable($Name, $Value, 'Process')
}

function Enable-Features {
    $restart = (Install-WindowsFeature -Name Containers).RestartNeeded -eq 'Yes'
    try {
        $restart = ((Install-WindowsFeature -Name Hyper-V, Hyper-V-PowerShell).RestartNeeded -eq 'Yes') -or $restart
    } catch {
        # Without nested virtualisation that refuses, but container networking needs only the virtual switch.
        $restart = (Enable-WindowsOptionalFeature -Online -FeatureName Microsoft-Hyper-V -All -NoRestart).RestartNeeded -or $restart
    }
    $restart
}

function Install-Containerd {
    $version = $Settings.containerdVersion
    $archive = "$Root\containerd.tar.gz"
    Get-Download "https://github.com/containerd/containerd/releases/download/v$version/containerd-$version-windows-amd64.tar.gz" $archive
    $null = New-Item -ItemType Directory -Force -Path $Containerd, 'C:\opt\cni\bin', 'C:\etc\cni\net.d'
    Invoke-Program tar.exe '-xzf', $archive, '--strip-components=1', '-C', $Containerd
    Write-Text "$Containerd\config.toml" @"
version = 2
[plugins."io.containerd.grpc.v1.cri"]
cni = { bin_dir = 'C:\opt\cni\bin', conf_dir = 'C:\etc\cni\net.d' }
registry = { config_path = '$Containerd\certs.d' }
"@
    if (-not (Get-Service containerd -ErrorAction SilentlyContinue)) { Invoke-Program containerd.exe '--register-service' }
}

function Install-Kubernetes {
    $programs = if ($Settings.useKubeadm) { 'kubelet.exe', 'kubeadm.exe' } else { 'kubelet.exe' }
    foreach ($program in $programs) {
        Get-Download "https://dl.k8s.io/v$($Settings.kubernetesVersion)/bin/windows/amd64/$program" "$Root\$program"
    }
}

function Write-NodeFiles {
    'C:\var\lib\kubelet', 'C:\etc\kubernetes' | ForEach-Object { Protect-Folder $_ }
    $null = New-Item -ItemType Directory -Force -Path 'C:\var\log\kubelet', 'C:\etc\kubernetes\pki', 'C:\etc\kubernetes\manifests'
    foreach ($file in $Settings.files) { Write-Text $file.path $file.text }
    # The kubelet takes the Linux path in kubeadm's config for one below its own folder.
    $link = 'C:\var\lib\kubelet\etc\kubernetes\pki'
    if ($Settings.useKubeadm -and -not (Test-Path $link)) {
        $null = New-Item -ItemType Directory -Force -Path (Split-Path $link)
        $null = New-Item -ItemType SymbolicLink -Path $link -Value 'C:\etc\kubernetes\pki'
    }
}

function Register-Kubelet {
    $command = (@("$Root\kubelet.exe") + $Settings.kubeletFlags) -join ' '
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
foreach ($variable in $Settings.environment) { Set-MachineVariable $variable.name $variable.value }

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
        Invoke-Step containerd { Install-Containerd }
        Invoke-Step kubernetes { Install-Kubernetes }
    }
    Invoke-Step files { Write-NodeFiles }
    Invoke-Commands pre $Settings.preBootstrapCommands
    Invoke-Step services {
        Set-Service containerd -StartupType Automatic
        Restart-Service containerd -Force
        Register-Kubelet
    }
    Invoke-Step join { Join-Cluster }
    Invoke-Commands post $Settings.postBootstrapCommands
    Invoke-Step finish { Unregister-ScheduledTask -TaskName $Task -Confirm:$false }
} finally {
    $turn.ReleaseMutex()
}
