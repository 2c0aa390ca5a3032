"""Where a policy is deployed, and the top-level keys of Claude Code's and Desktop's settings. Both lists grow."""

POLICY_FOLDERS = {
    "linux": "/etc/claude-code",
    "macos": "/Library/Application Support/ClaudeCode",
    "windows": "C:\\Program Files\\ClaudeCode",
}


def in_policy_folder(path: str) -> str | None:
    """The rest of a path that starts in the policy folder of some system."""
    for system, folder in POLICY_FOLDERS.items():
        spelt, start = path, folder + "/"
        if system == "windows":
            spelt, start = path.replace("\\", "/"), start.replace("\\", "/")
        head = spelt[: len(start)]
        if f"{spelt}/" == start or head == start or (system != "linux" and head.lower() == start.lower()):
            return spelt[len(start) :].lstrip("/")
    return None


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


MANAGED_ONLY = _names("""
    allowAllClaudeAiMcps allowManagedHooksOnly allowManagedMcpServersOnly allowManagedPermissionRulesOnly
    allowedChannelPlugins allowedMarketplaces blockedMarketplaces browserExternalPageTools channelsEnabled claudeMd
    disableBrowserExternalNavigation disableCommandPluginSources disableMobileSimulatorTools disableSideloadFlags
    forceLoginGatewayUrl forceRemoteSettingsRefresh managedMcpServers managedSourcesBehavior parentSettingsBehavior
    pluginSuggestionMarketplaces pluginTrustMessage policyHelper requiredMaximumVersion requiredMinimumVersion
    sshHostAllowlist strictKnownMarketplaces strictPluginOnlyCustomization wslInheritsWindowsSettings
""")
SWITCHES = _names("""
    agentPushNotifEnabled allowAllClaudeAiMcps allowClaudeInChromeWithManagedMcp allowManagedHooksOnly
    allowManagedMcpServersOnly allowManagedPermissionRulesOnly allowNestedModelAccessUnderForceLogin
    alwaysThinkingEnabled autoCompactEnabled autoContinueAtUsageLimit autoDreamEnabled autoMemoryEnabled
    autoScrollEnabled autoUploadSessions awaySummaryEnabled axScreenReader bashEditDiffEnabled channelsEnabled
    disableAgentView disableAllHooks disableArtifact disableBrowserExternalNavigation disableBundledSkills
    disableClaudeAiConnectors disableCommandPluginSources disableMobileSimulatorTools disableRemoteControl
    disableReplyCheck disableSideloadFlags disableSkillShellExecution disableWindowsBashCommandSplit
    disableWorkflows emojiCompletionEnabled enableAllProjectMcpServers enableArtifact enableWorkflows
    enforceAvailableModels fastMode fastModePerSessionOptIn fileCheckpointingEnabled forceRemoteSettingsRefresh
    idleCompaction includeCoAuthoredBy includeGitInstructions inputNeededNotifEnabled isolatePeerMachines
    precomputeCompactionEnabled prefersReducedMotion promptSuggestionEnabled remoteControlAtStartup respectGitignore
    respondToBashCommands showClearContextOnPlanAccept showMessageTimestamps showThinkingSummaries showTurnDuration
    skipAutoPermissionPrompt skipDangerousModePermissionPrompt skipWebFetchPreflight spinnerTipsEnabled
    switchModelsOnFlag syncClaudeAiPlugins syncClaudeAiSkills syntaxHighlightingDisabled terminalProgressBarEnabled
    terminalTitleFromRename todoFeatureEnabled ultracode useAutoModeDuringPlan verbose voiceEnabled
    wheelScrollAccelerationEnabled workflowKeywordTriggerEnabled wslInheritsWindowsSettings
""")
_OTHERS = _names("""
    additionalMarketplaces advisorModel agent allowedHttpHookUrls allowedMcpServers apiKeyHelper appendPlugins
    askUserQuestionTimeout attribution attributionProject autoCompactWindow autoMemoryDirectory autoMode
    autoUpdatesChannel availableModels awsAuthRefresh awsCredentialExport claudeMdExcludes cleanupPeriodDays
    companyAnnouncements crossSessionInbound customHeadersHelper daemonColdStart defaultShell deniedMcpServers
    desktopSessionCleanupPeriodDays dialogExpiry disableAutoMode disableDeepLinkRegistration disabledMcpjsonServers
    downloadsMirrorUrl editorMode effortLevel enabledMcpjsonServers enabledPlugins env extraKnownMarketplaces
    fallbackModel feedbackDrafts feedbackSurveyRate fileSuggestion footerLinksRegexes forceLoginMethod
    forceLoginOrgUUID gcpAuthRefresh hooks httpHookAllowedEnvVars keybindingFlavor language minimumVersion model
    modelOverrides otelHeadersHelper outputStyle permissions plansDirectory pluginConfigs prUrlTemplate
    preferredNotifChannel prependPlugins processWrapper proxyAuthHelper sandbox skillListingBudgetFraction
    skillListingMaxDescChars skillOverrides spellcheck spinnerTipsOverride spinnerVerbs sshConfigs statusLine
    subagentStatusLine teammateMode theme tui viewMode vimInsertModeRemaps voice workflowSizeGuideline worktree
""")
SETTINGS_KEYS = MANAGED_ONLY | SWITCHES | _OTHERS

DESKTOP_SWITCHES = _names("""
    isDesktopExtensionEnabled isDesktopExtensionSignatureRequired isLocalDevMcpEnabled requireCoworkFullVmSandbox
    skillCreationEnabled userPluginMarketplacesEnabled userPluginUploadsEnabled
""")
DESKTOP_LISTS = _names("""
    allowedPluginMarketplaces allowedPluginMcpServers allowedWorkspaceFolders coworkEgressAllowedHosts
    deniedPluginMcpServers
""")
DESKTOP_ONLY = DESKTOP_SWITCHES | DESKTOP_LISTS | {"inferenceProvider"}
DESKTOP_KEYS = DESKTOP_ONLY | {"managedMcpServers"}

# Keys that both programs have, or that JSON files of other kinds have too.
COMMON_WORDS = _names("agent attribution env language managedMcpServers model theme tui verbose voice worktree")
